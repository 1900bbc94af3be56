from dataclasses import astuple

import numpy as np
import pytest
from helpers import write_rows
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin import InputError
from mottrack_plugin.formats.mot_text import read_detections, read_ground_truth, read_results, writing_results

CLEAN = "1,1,10,20,30,60,1,1,0.5\n1,2,50.5,20,30,60,0,7,1\n2,1,12,20,30,60,1,1,0.25\n"


def read(text, tmp_path, reader=read_ground_truth, **options):
    path = tmp_path / "file.txt"
    path.write_bytes(text.encode())
    return reader(path, **options)


def as_lists(rows):
    return [column.tolist() for column in astuple(rows)[:6]]


def test_columns(tmp_path):
    assert as_lists(read(CLEAN, tmp_path)) == [
        [1, 1, 2],
        [1, 2, 1],
        [[10, 20, 40, 80], [50.5, 20, 80.5, 80], [12, 20, 42, 80]],
        [1, 0, 1],
        [1, 7, 1],
        [0.5, 1, 0.25],
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "# 1 camera\n" + CLEAN,
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " "),
        CLEAN.replace("\n", ",\n\n"),
        CLEAN.replace("2,1,12", "2.0,1.0,12"),
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,class,visibility\n" + CLEAN,
        "sep=;\nCamera 1, exported 2024-05-01\n;;;;\n" + CLEAN.replace(",", ";"),
        "".join(f'"{row}"\n' for row in CLEAN.split()),
        "".join('"{}"\n'.format(row.replace(",", '","')) for row in CLEAN.split()),
        CLEAN.replace(",", ",\t"),
        "0,1,2,3,4,5,6,7,8\n" + CLEAN,
        ",0,1,2,3,4,5,6,7,8\n" + "".join(f"{index},{row}\n" for index, row in enumerate(CLEAN.split())),
        "frame,id,x,y,w,h\n" + CLEAN,
        "# The frame and id come first, then the left and top of a box and its width and height\n" + CLEAN,
        "\n".join(reversed(CLEAN.split())),
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    assert as_lists(read(text, tmp_path)) == as_lists(read(CLEAN, tmp_path))


@pytest.mark.parametrize(
    "row", ["1,2,10,20,30,60,1,-1,-1,-1", "1,2,10,20,30,60", "1,2,10,20,30,60,1,7,0.1,0"]
)
def test_classless_ground_truth_is_a_visible_pedestrian(row, tmp_path):
    assert as_lists(read(row, tmp_path)) == [[1], [2], [[10, 20, 40, 80]], [1], [1], [1]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("4,1,1,1,5,5", r"frame 4 is outside 1\.\.3"),
        ("0,1,1,1,5,5", r"frame 0 is outside 1\.\.3"),
        ("1.5,1,1,1,5,5", "frame 1.5 is not a whole number"),
        ("1,1,2,2,5,5", "id 1 appears a second time"),
        ("2,-7,2,2,5,5", "id -7 is not a whole number"),
        ("2,1,nan,2,5,5", "the box's left is nan"),
        ("2,1,left,2,5,5", "'left' is not a number"),
        ("2;1;1,5;2;5;5", "'1,5' is not a number"),
        ("#DIV/0!,1,2,2,5,5", "'#DIV/0!' is not a number"),
        ("2,1,2,2,5", "5 values"),
        ("2,1,2,2,5,5,1", "7 values, but line 1 has 6"),
    ],
)
def test_errors_name_file_line_and_cause(row, cause, tmp_path):
    with pytest.raises(InputError, match=rf"file\.txt, line 3: {cause}"):
        read(f"1,1,1,1,5,5\n\n{row}\n", tmp_path, last_frame=3)


@pytest.mark.parametrize("flag", ["0.9", "0.01", "-1", "2"])
def test_any_flag_but_zero_is_scored(flag, tmp_path):
    assert read(f"1,1,1,1,5,5,{flag},1,1\n1,2,1,1,5,5,0,1,1", tmp_path).scores.tolist() == [1, 0]


@pytest.mark.parametrize("reader", [read_detections, read_results])
def test_visdrones_regions_are_neither_detections_nor_results(reader, tmp_path):
    rows = read("1,0,0,0,9,9,0,0,0,0\n1,0,5,5,9,9,0.5,4,0,2\n", tmp_path, reader)
    assert (rows.classes.tolist(), rows.visibility.tolist()) == ([4], [1])


@pytest.mark.parametrize(("above", "line"), [("", 2), ("frame,id,x,y,w,h\n", 3), ("Run 7\n\n", 4)])
def test_a_file_of_nothing_but_numbers_keeps_its_line_numbers(above, line, tmp_path):
    with pytest.raises(InputError, match=f"line {line}: id 1 appears a second time"):
        read(above + "1,1,1,1,5,5\n" * 2, tmp_path)


@pytest.mark.parametrize("row", ["#N/A,1,1,1,5,5", "1;1;1,5;1,5;5,5;5,5", "1,1", "one,1,1,1,5,5"])
def test_a_damaged_first_row_is_no_title(row, tmp_path):
    with pytest.raises(InputError, match="line 1: "):
        read(f"{row}\n2,1,1,1,5,5\n", tmp_path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_another_encoding_is_named(encoding, tmp_path):
    (tmp_path / "gt.txt").write_text(CLEAN, encoding)
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_ground_truth(tmp_path / "gt.txt")


def test_classes_counted_from_zero_are_not_merged(tmp_path):
    with pytest.raises(InputError, match="line 2: class 0 beside other classes"):
        read("1,-1,1,1,5,5,0.9,1,-1,-1\n1,-1,1,1,5,5,0.9,0,-1,-1\n", tmp_path, read_detections)


def test_an_absurd_frame_number_is_refused(tmp_path):
    with pytest.raises(InputError, match="frame 1000000000 is outside"):
        read("1000000000,-1,1,1,5,5,0.9\n", tmp_path, read_detections)


def test_an_empty_file_has_no_rows(tmp_path):
    assert read("", tmp_path, read_results).boxes.shape == (0, 4)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = write_rows(tmp_path / "result.txt", ["old"])
    with pytest.raises(RuntimeError), writing_results(path) as write:
        write(1, np.array([1]), np.array([[0, 0, 5, 5]]), np.array([1.0]), None)
        raise RuntimeError
    assert sorted(each.name for each in tmp_path.iterdir()) == ["result.interrupted.txt", "result.txt"]
    assert path.read_text() == "old\n"


quarters = st.integers(-4000, 8000).map(lambda n: n / 4)
sides = st.integers(1, 4000).map(lambda n: n / 4)
keys = st.tuples(st.integers(1, 50), st.integers(0, 10**9))


@given(st.dictionaries(keys, st.tuples(quarters, quarters, sides, sides), max_size=20))
def test_results_survive_a_round_trip_in_any_order(tmp_path_factory, entries):
    path = tmp_path_factory.mktemp("trip") / "result.txt"
    boxes = {key: [x, y, x + width, y + height] for key, (x, y, width, height) in entries.items()}
    with writing_results(path) as write:
        for (frame, track), box in boxes.items():
            write(frame, np.array([track]), np.array([box]), np.array([0.5]), None)
    rows = read_results(path)
    assert list(zip(zip(rows.frames, rows.ids, strict=True), rows.boxes.tolist(), strict=True)) == sorted(
        boxes.items()
    )
