import json
import tracemalloc

import pytest
from helpers import write_rows, write_sequence

from mottrack_plugin import InputError
from mottrack_plugin.cli import main
from mottrack_plugin.evaluation.files import score_folder

BOX, OTHER = "10,10,20,40", "100,10,20,40"


def score(tmp_path, gt, results, name="seq", length=4, **options):
    write_sequence(tmp_path / "gt" / name, gt, length, images=False)
    write_rows(tmp_path / "results" / f"{name}.txt", results)
    return score_folder(tmp_path / "gt", tmp_path / "results", **options)["combined"]


def test_one_switch_by_hand(tmp_path):
    gt = [f"{frame},1,{BOX}" for frame in range(1, 5)]
    scores = score(tmp_path, gt, [f"{frame},{5 if frame < 3 else 10**12},{BOX}" for frame in range(1, 5)])
    expected = {"HOTA": 100 * 0.5**0.5, "DetA": 100, "AssA": 50, "MOTA": 75, "IDF1": 50, "IDSW": 1}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "name", "benchmark", "false_positives"),
    [
        (7, "seq", None, 0),
        (6, "seq", None, 1),
        (6, "seq", "MOT20", 0),
        (6, "MOT20-01", None, 0),
        (3, "seq", None, 1),
    ],
)
def test_distractors(kind, name, benchmark, false_positives, tmp_path):
    gt = [f"1,1,{BOX},1,1,1", f"1,2,{OTHER},0,{kind},1"]
    scores = score(tmp_path, gt, [f"1,1,{BOX}", f"1,2,{OTHER}"], name, benchmark=benchmark)
    assert (scores["TP"], scores["FP"], scores["FN"]) == (1, false_positives, 0)


def test_an_empty_result_is_all_misses(tmp_path):
    scores = score(tmp_path, [f"1,1,{BOX}"], [])
    assert (scores["FN"], scores["HOTA"]) == (1, 0)


def test_a_split_scores_only_its_frames(tmp_path):
    gt = [f"{frame},1,{BOX}" for frame in range(1, 7)]
    scores = score(tmp_path, gt, [f"1,1,{OTHER}", *gt[4:]], length=6, split="val-half")
    assert (scores["TP"], scores["FP"], scores["FN"]) == (2, 0, 0)


def test_renumbered_half_results_are_refused(tmp_path):
    with pytest.raises(InputError, match="must keep the sequence's own frame numbers"):
        score(tmp_path, [f"5,1,{BOX}"], [f"1,1,{BOX}"], length=6, split="val-half")


def test_other_copies_are_not_missing_but_other_videos_are(tmp_path, capsys):
    for name in ("MOT17-02-DPM", "MOT17-02-FRCNN", "MOT17-04-DPM", "MOT17-04-FRCNN", "MOT17-05-FRCNN"):
        write_sequence(tmp_path / "gt" / name, [f"1,1,{BOX}"], images=False)
    for name in ("MOT17-02-FRCNN", "MOT17-05"):
        write_rows(tmp_path / "results" / f"{name}.txt", [f"1,1,{BOX}"])
    assert (
        main(["eval", str(tmp_path / "gt"), str(tmp_path / "results"), "--json", str(tmp_path / "s.json")])
        == 0
    )
    assert capsys.readouterr().out.endswith("for lack of results: MOT17-04-FRCNN\n")
    assert list(json.loads((tmp_path / "s.json").read_text())["sequences"]) == [
        "MOT17-02-FRCNN",
        "MOT17-05-FRCNN",
    ]


def test_lif_t_gets_its_official_figures(real_data):
    scores = score_folder(real_data / "MOT17-labels/train", real_data / "results/Lif_T")["combined"]
    official = {"MOTA": 66.98, "IDF1": 72.35, "FP": 2655, "FN": 107803, "IDSW": 791, "Frag": 1153}
    assert {name: round(scores[name], 2) for name in official} == official


def cats_and_dogs(tmp_path, results, labels="cat\ndog\n"):
    write_sequence(
        tmp_path / "a", [f"1,1,{BOX},1,1,1", f"1,2,{BOX},1,2,1", f"1,3,{OTHER},1,2,1"], images=False
    )
    if labels:
        (tmp_path / "a/gt/labels.txt").write_text(labels)
    return score_folder(tmp_path / "a", write_rows(tmp_path / "a.txt", results))


def test_own_classes_are_scored_apart_and_none_is_a_distractor(tmp_path):
    summary = cats_and_dogs(tmp_path, [f"1,1,{BOX},1,1", f"1,2,{BOX},1,2", f"1,3,{OTHER},1,1"])
    parts = summary["classes"] | {"all": summary["combined"]}
    counts = {name: (each["TP"], each["FP"], each["FN"]) for name, each in parts.items()}
    assert counts == {"cat": (1, 1, 0), "dog": (1, 0, 1), "all": (2, 1, 1)}


@pytest.mark.parametrize(
    ("column_8", "labels", "cause"),
    [
        (-1, "cat\ndog", "column 8 holds no classes"),
        (3, "cat\ndog", "has class 3, but the ground truth has only cat, dog"),
        (2, None, "track --classes, name your own in gt/labels.txt"),
        (1, "cat", "labels.txt names 1"),
        (1, "cat\n\ndog", "with no gap"),
    ],
)
def test_classes_that_do_not_line_up_are_refused(column_8, labels, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        cats_and_dogs(tmp_path, [f"1,1,{BOX},1,{column_8}"], labels)


def test_memory_grows_no_faster_than_the_file(tmp_path):
    def peak(length):
        gt = [f"{n},{n // 2},{BOX}" for n in range(1, length + 1)]
        tracemalloc.start()
        assert score(tmp_path / str(length), gt, gt, length=length)["HOTA"] == 100
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(2000) < 11 * peak(200)
