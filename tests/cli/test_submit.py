import shutil
import zipfile

import pytest
from helpers import mottrack, write_rows, write_sequence

from mottrack_plugin.formats.finding import find_sequences, video_name
from mottrack_plugin.formats.submission.layouts import LAYOUTS

VIDEOS = [f"MOT17-{n:02d}" for n in range(1, 15)]
COPIES = ("DPM", "FRCNN", "SDP")
ROW, FIRST = "1,1,10.00,10.00,20.00,30.00,0.9000,-1,-1,-1\n", "MOT17-01-DPM.txt"


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def check(tmp_path, files, benchmark="MOT17", *options):
    with zipfile.ZipFile(tmp_path / "theirs.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return mottrack("submit", "--check", tmp_path / "theirs.zip", "--benchmark", benchmark, *options)


def pack(results, benchmark="MOT17", *options):
    return mottrack("submit", results, "--benchmark", benchmark, "--out", results / "s.zip", *options)


def public_files():
    return {
        f"{v}-{copy}.txt": ROW.replace("10.00", f"{n}.00") for v in VIDEOS for n, copy in enumerate(COPIES)
    }


def test_private_results_are_copied_under_three_names(tmp_path, capsys):
    for index, video in enumerate(VIDEOS):
        write_rows(tmp_path / f"{video}{('', '-SDP', '-FRCNN')[index % 3]}.txt", ["1;1;10;10;20;30;0.9;2"])
    assert pack(tmp_path) == 0
    expected = {f"{video}-{copy}.txt": ROW for video in VIDEOS for copy in COPIES}
    assert read_zip(tmp_path / "s.zip") == expected and len(expected) == 42

    assert pack(tmp_path, "MOT17", "--public") == 2
    (tmp_path / "MOT17-07.txt").unlink()
    assert pack(tmp_path) == 2
    assert capsys.readouterr().err.endswith("no results for MOT17-07.txt\n")
    assert read_zip(tmp_path / "s.zip") == expected


def test_public_results_need_three_real_runs(tmp_path, capsys):
    for name, text in public_files().items():
        (tmp_path / name).write_text(text)
    assert pack(tmp_path) == 0 and read_zip(tmp_path / "s.zip") == public_files()
    shutil.copy(tmp_path / "MOT17-03-DPM.txt", tmp_path / "MOT17-03-SDP.txt")
    assert pack(tmp_path) == 2 and "MOT17-03: its files are copies" in capsys.readouterr().err
    (tmp_path / "MOT17-03-SDP.txt").unlink()
    assert pack(tmp_path) == 2 and "no results for MOT17-03-SDP.txt" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("0" + ROW[1:], "line 1: frame 0 is not a whole number in 1..450"),
        (ROW + "451" + ROW[1:], "line 2: frame 451 is not"),
        (ROW * 3, "line 2: id 1 is repeated in its frame (and 1 more lines)"),
        (ROW.replace("1,1,", "1,-1,"), "line 1: id -1 is not"),
        (ROW.replace("20.00", "nan"), "line 1: has a number that is not finite"),
        (ROW.replace("20.00", "-3"), "line 1: the box has a width or height of -3"),
        (ROW.replace("0.9000,-1", "0.9,2"), "line 1: column 8 is 2"),
        (ROW.replace(",-1,-1,-1", ""), "line 1: has 7 comma-separated values"),
        (ROW + "\n", "line 2: is blank"),
        ("\ufeff" + ROW, "line 1: starts with a byte order mark"),
        ("frame,id,x,y,w,h,s,a,b,c\n" + ROW, "line 1: 'frame,id,x,y,w,h,s,a,b,c' is not all numbers"),
    ],
)
def test_each_fault_in_a_file_is_named(text, fault, tmp_path, capsys):
    assert check(tmp_path, public_files() | {FIRST: text}) == 2
    _, line = capsys.readouterr().err.splitlines()
    assert line.startswith(f"  {FIRST}, {fault}")


def test_all_faults_of_names_and_layout_are_named_at_once(tmp_path, capsys):
    files = public_files() | {"notes.md": "", "MOT17-02-SDP.txt": "0" + ROW[1:]}
    files[FIRST.lower()] = files.pop(FIRST)
    del files["MOT17-14-SDP.txt"]
    assert check(tmp_path, {f"results/{name}": text for name, text in files.items()}) == 2
    assert capsys.readouterr().err.splitlines()[1:] == [
        "  results/notes.md: is not one of this benchmark's files",
        f"  results/{FIRST.lower()}: must be named {FIRST}; letter case counts",
        "  41 files are in the folder results/; they must be at the zip's root",
        "  MOT17-14-SDP.txt: is missing",
        "  results/MOT17-02-SDP.txt, line 1: frame 0 is not a whole number in 1..600",
    ]


def test_empty_files_are_warned_of(tmp_path, capsys):
    assert check(tmp_path, dict.fromkeys(public_files(), "")) == 0
    assert f"warning: 42 files are empty ({FIRST}, " in capsys.readouterr().err
    for name, text in (public_files() | {FIRST: ""}).items():
        (tmp_path / name).write_text(text)
    assert pack(tmp_path) == 0 and capsys.readouterr().err.count(f"warning: {FIRST} is empty") == 1
    assert check(tmp_path, public_files()) == 0 and not capsys.readouterr().err


def test_dancetrack_without_its_folder_is_only_warned_of(tmp_path, capsys):
    flat = {f"{name}.txt": ROW for name in LAYOUTS["DanceTrack"].lengths}
    assert check(tmp_path, flat, "DanceTrack") == 0
    assert capsys.readouterr().err.startswith("warning: the files are at the zip's root")
    assert check(tmp_path, flat | {"dancetrack0003.txt": "0" + ROW[1:]}, "DanceTrack") == 2
    assert "dancetrack0003.txt, line 1: frame 0" in capsys.readouterr().err
    flat["tracker/dancetrack0003.txt"] = flat.pop("dancetrack0003.txt")
    assert check(tmp_path, flat, "DanceTrack") == 2
    assert "34 files are at the zip's root; they must be in the folder tracker/" in capsys.readouterr().err


def test_a_file_that_is_no_zip(tmp_path, capsys):
    assert mottrack("submit", "--check", write_rows(tmp_path / "a.zip", ["x"]), "--benchmark", "MOT20") == 2
    assert "a.zip: not a zip file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("benchmark", "count", "example"),
    [("MOT20", 8, "MOT20-04"), ("DanceTrack", 35, "tracker/dancetrack0100")],
)
def test_other_benchmarks(benchmark, count, example, tmp_path, capsys):
    for name in LAYOUTS[benchmark].lengths:
        (tmp_path / f"{name}.txt").write_text(ROW)
    assert pack(tmp_path, benchmark) == 0
    files = read_zip(tmp_path / "s.zip")
    assert len(files) == count and files[f"{example}.txt"] == ROW
    assert check(tmp_path, {f"mine/{name.removeprefix('tracker/')}": ROW for name in files}, benchmark) == 2
    assert f"{count} files are in the folder mine/" in capsys.readouterr().err


def test_sportsmots_names_and_lengths_come_from_the_dataset(tmp_path, capsys):
    for subset, name in (("test", "v_a_c001"), ("test", "v_b_c002"), ("train", "v_c_c001")):
        write_sequence(tmp_path / "data/dataset" / subset / name, images=False)
        (tmp_path / f"{name}.txt").write_text(ROW)
    root = ["--data-root", tmp_path / "data"]
    assert pack(tmp_path, "SportsMOT") == 2 and "--data-root" in capsys.readouterr().err
    assert pack(tmp_path, "SportsMOT", *root) == 0
    assert list(read_zip(tmp_path / "s.zip")) == ["v_a_c001.txt", "v_b_c002.txt"]
    spoiled = {"v_a_c001.txt": "4" + ROW[1:]}
    assert check(tmp_path, spoiled, "SportsMOT") == 0 and "Not checked" in capsys.readouterr().out
    assert check(tmp_path, spoiled, "SportsMOT", *root) == 2
    assert {"v_b_c002.txt:", "1..3"} <= set(capsys.readouterr().err.split())


def test_mot17s_public_detections_become_a_submission(real_data, tmp_path):
    data, results = tmp_path / "MOT17", tmp_path / "results"
    shutil.copytree(real_data / "MOT17-labels", data, copy_function=shutil.copyfile)
    for index, sequence in enumerate([*find_sequences(data / "train"), *find_sequences(data / "test")]):
        assert LAYOUTS["MOT17"].lengths[video_name(sequence.name)] == sequence.length
        if not sequence.public_detections_path.exists():
            write_rows(sequence.public_detections_path, [f"{n},-1,{index},9,40,90,1" for n in range(1, 9)])
    for subset in ("train", "test"):
        assert (
            mottrack(
                "track", data / subset, "--out", results, "--tracker", "motion", "--detections", "public"
            )
            == 0
        )
    assert pack(results, "MOT17", "--data-root", data, "--public") == 0
    assert len(set(read_zip(results / "s.zip").values())) == 42
    assert mottrack("submit", "--check", results / "s.zip", "--benchmark", "MOT17") == 0
