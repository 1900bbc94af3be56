"""Input that would otherwise pass as a very bad tracker."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import mottrack, write_rows, write_sequence
from mmengine.logging import MessageHub

from mottrack_plugin import InputError
from mottrack_plugin.evaluation.files import compare_file, score_folder
from mottrack_plugin.evaluation.metric import TrackingMetric
from mottrack_plugin.evaluation.table import distinct_labels, format_comparison
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.structures import Tracks, overlaps

ALL, TRAIN, VAL = range(1, 101), range(1, 52), range(52, 101)
VISDRONE = "pedestrian people bicycle car van truck tricycle awning-tricycle bus motor others"


def walk(frames, track=1, tail="", speed=3, shift=0):
    return [f"{n + shift},{track},{10 + speed * n},{60 * track},30,50{tail}" for n in frames]


def crowd(frames):
    return [row for track in (1, 2, 3) for row in walk(frames, track)]


def write(tmp_path, gt, results, name="a"):
    write_sequence(tmp_path / "gt" / name, gt, length=100, size=(1920, 1080), images=False)
    write_rows(tmp_path / "results" / f"{name}.txt", results)
    return tmp_path / "gt", tmp_path / "results"


@pytest.fixture
def run(tmp_path, capsys):
    """The combined scores, or None for a refusal, and what was said."""

    def run(gt, results, *options, labels=None):
        folders = write(tmp_path, gt, results)
        if labels:
            write_rows(tmp_path / "gt/a/gt/labels.txt", labels.split())
        status = mottrack("eval", *folders, "--json", tmp_path / "s.json", *options)
        scores = None if status else json.loads((tmp_path / "s.json").read_text())["combined"]
        return scores, capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("gt", "options", "cause"),
    [
        (walk(ALL, tail=",1,3,1"), [], "class 3, but MOTChallenge's rules score only class 1"),
        (walk(ALL, tail=",1,3,1") + walk(ALL, 2, ",0,8,1"), [], "labels.txt"),
        (walk(ALL, tail=",0,1,1"), [], "column 7 is 0"),
        (walk(ALL, tail=",0,-1,-1,-1"), [], "column 7 is 0"),
        (walk(ALL, tail=",0,7,1"), [], "only distractors"),
        (walk(ALL, tail=",1,3,0,0"), ["--benchmark", "VisDrone"], "no box that counts"),
        ([], [], "empty"),
        (walk(TRAIN), ["--split", "val-half"], "in these frames"),
    ],
)
def test_nothing_to_score_is_refused(gt, options, cause, run):
    results = walk(ALL, tail=",1,3" if "VisDrone" in options else "")
    scores, said = run(gt, results, *options)
    assert scores is None and "nothing to score" in said and cause in said


def test_an_empty_scene_among_others_has_false_positives(tmp_path):
    write(tmp_path, [], walk([1, 2]), "b")
    scores = score_folder(*write(tmp_path, walk(ALL), walk(ALL)))["combined"]
    assert (scores["TP"], scores["FP"]) == (100, 2)


def test_flagged_boxes_of_an_unscored_class_are_named(run):
    scores, said = run(walk(ALL, tail=",1,1,1") + walk(ALL, 2, ",1,3,1"), walk(ALL) + walk(ALL, 2))
    assert scores["FP"] == 100 and "class 3" in said and "labels.txt" in said


@pytest.mark.parametrize(
    ("frames", "split", "right"),
    [
        (VAL, "all", "val-half"),
        (VAL[3:], "all", "val-half"),
        (range(51, 101), "all", "val-half"),
        (VAL[3:], "train-half", "val-half"),
        (TRAIN, "all", "train-half"),
        (TRAIN[2:-4], "all", "train-half"),
        (TRAIN, "val-half", "train-half"),
        (TRAIN[2:-4], "val-half", "train-half"),
    ],
)
def test_the_wrong_half_names_the_right_split(frames, split, right, run):
    scores, said = run(walk(ALL), walk(frames), "--split", split)
    assert scores and said.startswith("warning") and said.endswith(f"--split {right}\n")


@pytest.mark.parametrize(
    ("gt", "frames", "split"),
    [
        (ALL, VAL[3:], "val-half"),
        (ALL, TRAIN, "train-half"),
        (ALL, ALL, "val-half"),
        (VAL, VAL, "all"),
        (range(1, 30), range(1, 30), "all"),
        (ALL, range(1, 6), "all"),
    ],
)
def test_the_right_half_and_a_short_visit_pass_in_silence(gt, frames, split, run):
    scores, said = run(walk(gt), walk(frames), "--split", split)
    assert scores["TP"] and not said


@pytest.mark.parametrize(
    ("split", "speed"), [("val-half", 3), ("val-half", 0), ("all", 3), ("train-half", 3)]
)
def test_a_renumbered_half_is_not_taken_for_the_first(split, speed, run):
    scores, said = run(walk(ALL, speed=speed), walk(VAL, speed=speed, shift=-51), "--split", split)
    assert "own frame numbers" in said and (scores is None) == (split == "val-half")


UNLABELLED = {
    "every tenth": (ALL[::10], "one frame in 10"),
    "every second": (ALL[1::2], "one frame in 2"),
    "every tenth and the last": ([*ALL[::10], 100], "one frame in 10"),
    "key frames": ([1, 4, 13, 19, 40, 47, 72, 100], "only 8 of the frames 1 to 100"),
    "bursts": ([n for n in ALL if n % 20 < 5], "only 25 of the frames"),
    "three stills": ([5, 50, 95], "only 3 of the frames 1 to 100"),
    "one still": ([40], "only 1 of the frames 1 to 100"),
    "the start": (range(1, 31), "just after frame 30"),
    "the end": (range(70, 101), "just before frame 70"),
}


@pytest.mark.parametrize(("frames", "cause"), UNLABELLED.values(), ids=UNLABELLED)
def test_unlabelled_frames_are_told_and_can_be_left_out(frames, cause, run, tmp_path, capsys):
    scores, said = run(crowd(frames), crowd(ALL))
    assert cause in said and "--labelled-frames" in said and (scores is None) == ("one frame" in cause)
    folders = tmp_path / "gt", tmp_path / "results"
    assert mottrack("report", *folders, "--out", tmp_path / "r.html", "--labelled-frames") == 0
    printed = capsys.readouterr()
    assert printed.out.count("100.00") == 10 and "warning" not in printed.err


@pytest.mark.parametrize(
    ("gt", "extra", "false_positives"),
    [
        (crowd(range(1, 11)) + walk(range(90, 101), 4), walk(ALL, 9), 100),
        (crowd(range(1, 31)), crowd(range(31, 34)), 9),
        (walk([*range(1, 10), *range(95, 101)]), walk(range(10, 95)), 85),
        ([row for n in range(5) for row in walk(range(20 * n + 1, 20 * n + 4), n)], walk(ALL, 9), 100),
        (walk(ALL[::10]), [], 0),
    ],
    ids=["empty for a while", "tracks linger", "one long occlusion", "passers-by", "results as sparse"],
)
def test_an_empty_scene_is_not_taken_for_missing_labels(gt, extra, false_positives, run):
    scores, said = run(gt, gt + extra)
    assert scores["FP"] == false_positives and not said


def test_a_half_too_short_for_the_pattern_is_judged_by_the_whole(run):
    scores, said = run(walk(ALL[::20]), walk(VAL), "--split", "val-half")
    assert scores is None and "one frame in 20" in said


def boxes_as(form, header=(), sizes=((30, 50), (44, 90))):
    """Two objects near the top left corner, where no form of their boxes leaves the image."""
    boxes = [(n, track, 100 * track + n, 90, *size) for n in ALL for track, size in enumerate(sizes, 1)]
    return [*header, *(",".join(map(str, (n, track, *FORMS[form](*box)))) for n, track, *box in boxes)]


FORMS = {
    "plain": lambda x, y, w, h: (x, y, w, h),
    "cx,cy,w,h": lambda x, y, w, h: (x + w / 2, y + h / 2, w, h),
    "x1,y1,x2,y2": lambda x, y, w, h: (x, y, x + w, y + h),
    "half the size": lambda x, y, w, h: (x / 2, y / 2, w / 2, h / 2),
}


@pytest.mark.parametrize("form", ["cx,cy,w,h", "x1,y1,x2,y2"])
@pytest.mark.parametrize("wrong", ["gt.txt", "a.txt"])
def test_the_other_file_shows_a_wrong_form(form, wrong, run, tmp_path):
    order = 1 if wrong == "gt.txt" else -1
    scores, said = run(*[boxes_as(form), boxes_as("plain")][::order])
    assert scores is None and f"{wrong}: 0% of the boxes match" in said and f"frame,id,{form}" in said
    shutil.rmtree(tmp_path / "gt")
    scores, said = run(*[boxes_as(form, [f"frame,id,{form}"]), boxes_as("plain")][::order])
    assert scores["HOTA"] == 100 and not said


@pytest.mark.parametrize(
    ("gt", "results", "cause"),
    [
        (boxes_as("plain"), boxes_as("half the size"), "another resolution"),
        (boxes_as("plain"), boxes_as("cx,cy,w,h", ["frame,id,left,top,w,h"]), "hardly any box"),
        (boxes_as("plain", sizes=[(30, 50)]), boxes_as("cx,cy,w,h", sizes=[(30, 50)]), "centres"),
    ],
    ids=["scaled", "the header insists", "a constant offset"],
)
def test_boxes_that_may_just_be_bad_are_scored_with_a_warning(gt, results, cause, run):
    scores, said = run(gt, results)
    assert scores["TP"] == 0 and cause in said


def test_fractions_are_refused_without_the_images_size(tmp_path):
    write_rows(tmp_path / "a/gt/gt.txt", walk(ALL))
    write_rows(tmp_path / "a.txt", [f"{n},1,0.1,0.2,0.05,0.1" for n in ALL])
    with pytest.raises(InputError, match="fractions of the image"):
        score_folder(tmp_path / "a", tmp_path / "a.txt")


def test_visdrones_list_of_classes_may_start_at_its_class_0(run, tmp_path):
    gt = ["1,1,10,10,20,50,1,4,0,0", "1,0,500,0,100,100,0,0,0,0"]
    run(gt, ["1,1,10,10,20,50,1,4,-1,-1"], labels=f"ignored-regions {VISDRONE}")
    assert json.loads((tmp_path / "s.json").read_text())["classes"]["car"]["TP"] == 1


def test_our_own_runs_score_every_nth_frame_and_say_so_once(tmp_path, caplog):
    truth, results = write(tmp_path, walk(ALL[::10]), walk(ALL))
    for _ in range(2):
        comparison = compare_file(read_sequence(truth / "a"), results / "a.txt", ALL)["pedestrian"]
    assert len(comparison.results) == 10 and caplog.text.count("only the labelled frames are scored") == 1


def test_nothing_to_score_ends_a_test_but_no_training(tmp_path, monkeypatch):
    truth, _ = write(tmp_path, walk([1], tail=",0,1,1"), [])
    one = np.ones(1, dtype=int)
    tracks = Tracks(frame=1, ids=one, boxes=np.array([[0.0, 0, 9, 9]]), scores=one, labels=0 * one)
    frames, state = [((str(truth), "a"), 1, [tracks])], MessageHub.get_current_instance().runtime_info
    monkeypatch.setitem(state, "loop_stage", "val")
    assert TrackingMetric().compute_metrics(frames) == {}
    monkeypatch.setitem(state, "loop_stage", "test")
    with pytest.raises(InputError, match="column 7 is 0"):
        TrackingMetric().compute_metrics(frames)


@pytest.mark.parametrize(
    ("options", "labels", "hits"),
    [(["--benchmark", "VisDrone"], None, 2), (["--benchmark", "VisDrone"], VISDRONE, 2), ([], VISDRONE, 3)],
)
def test_visdrones_classes_and_regions(options, labels, hits, run):
    objects = ["1,1,10,10,20,50,1,1", "1,2,50,10,80,40,1,4", "1,3,10,100,20,50,1,2"]
    regions = ["1,0,500,0,100,100,0,0", "1,0,600,0,100,100,0,0", "1,8,800,0,50,50,0,11"]
    unseen = ["1,4,510,50,20,20,1,4"]
    inside = ["1,5,520,10,9,9,1,1", "1,6,580,80,40,30,1,4", "1,7,800,0,50,50,1,5", "1,8,800,0,50,50,1,11"]
    outside = ["1,9,691,10,20,20,1,4", "2,5,520,10,9,9,1,1"]
    gt = [f"{row},0,1" for row in objects + regions + unseen]
    scores, said = run(gt, [f"{row},-1,-1" for row in objects + inside + outside], *options, labels=labels)
    assert (scores["TP"], scores["FP"], scores["FN"], said) == (hits, 2, 0, "")


def grid(objects, step, frames=(1, 2), left=0):
    cells = [(k, left + step * (k % 50), step * (k // 50)) for k in range(objects)]
    return [f"{n},{k},{x + k % 7 / 10},{y},10,10" for n in frames for k, x, y in cells]


@pytest.mark.parametrize("command", ["eval", "report"])
def test_memory_follows_a_crowds_overlaps(command, tmp_path, capsys):
    folders = write(tmp_path, grid(3000, 8), grid(3000, 8, left=1))
    options = ["--out", tmp_path / "r.html"] * (command == "report")
    tracemalloc.start()
    status = mottrack(command, *folders, *options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert status == 0 and "100.00  100.00       0       0       0" in capsys.readouterr().out
    assert peak < 8 * 3000**2 / 2  # Half of one frame's table of all pairs.


def test_a_pile_of_boxes_is_refused(run, monkeypatch):
    monkeypatch.setattr(overlaps, "MAX_PAIRS", 1000)
    scores, said = run(grid(300, 0), grid(300, 0))
    assert scores is None and "a.txt: more than 60,000 pairs" in said and "NMS" in said


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        (["runs/a", "runs/b"], ["a", "b"]),
        (["runs/a/data", "runs/b/data"], ["a", "b"]),
        (["x/a/seq.txt", "y/a/seq.txt", "y/b/seq.txt"], ["x/a", "y/a", "y/b"]),
        (["runs", "runs/old"], ["runs", "runs/old"]),
    ],
)
def test_labels_are_what_differs_in_the_paths(paths, labels):
    assert distinct_labels([*map(Path, paths)]) == labels


def test_a_comparison_says_if_the_sequences_differ(tmp_path):
    truth, results = write(tmp_path, walk(ALL), walk(ALL))
    one = score_folder(truth, results)
    both = score_folder(*write(tmp_path, walk(ALL), [], "b"))
    assert len(format_comparison({Path("x"): one, Path("y"): one}).splitlines()) == 3
    _, x, y, _, lacking = format_comparison({Path("x"): one, Path("y"): both}).splitlines()
    assert (x.split()[0], x.split()[4], y.split()[0], y.split()[4]) == ("x", "100.00", "y", "50.00")
    assert lacking == "  x has no results for b"
