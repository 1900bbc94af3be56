import cv2
import numpy as np
import pytest
from helpers import write_sequence

from mottrack_plugin import InputError
from mottrack_plugin.formats.finding import find_sequences, one_copy_each
from mottrack_plugin.formats.images import number_frames, read_image
from mottrack_plugin.formats.sequence import read_sequence, split_frames


@pytest.mark.parametrize(("length", "train", "val"), [(600, 301, 299), (525, 263, 262), (837, 419, 418)])
def test_halves_are_mmdets(length, train, val):
    assert split_frames("train-half", length) == range(1, train + 1)
    assert split_frames("val-half", length) == range(length - val + 1, length + 1)


def test_each_video_keeps_its_frcnn_copy_or_else_its_first(tmp_path):
    for name in ("MOT17-02-DPM", "MOT17-02-FRCNN", "MOT17-02-SDP", "MOT17-04-DPM", "MOT17-04-SDP", "own"):
        write_sequence(tmp_path / name, images=False)
    names = [each.name for each in one_copy_each(find_sequences(tmp_path))]
    assert names == ["MOT17-02-FRCNN", "MOT17-04-DPM", "own"]


def test_seqinfo_in_any_case_and_order(tmp_path):
    (tmp_path / "seqinfo.ini").write_bytes(b"\xef\xbb\xbf[sequence]\r\nSEQLENGTH = 12\r\n  framerate=7.5\r\n")
    sequence = read_sequence(tmp_path)
    assert (sequence.length, sequence.frame_rate) == (12, 7.5)


@pytest.mark.parametrize("value", ["many", "0", "1000000000", "2.5"])
def test_a_bad_length_is_named(value, tmp_path):
    (tmp_path / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={value}\n")
    with pytest.raises(InputError, match=rf"seqinfo\.ini: seqLength is '?{value}"):
        read_sequence(tmp_path)


def test_a_row_past_the_last_frame_is_named(tmp_path):
    sequence = read_sequence(write_sequence(tmp_path / "a", ["1,1,1,1,5,5", "4,1,1,1,5,5"], length=3))
    with pytest.raises(InputError, match=r"gt\.txt, line 2: frame 4 is outside 1\.\.3"):
        sequence.read_ground_truth()


def test_a_missing_image_is_named(tmp_path):
    (write_sequence(tmp_path / "a") / "img1" / "000002.jpg").unlink()
    with pytest.raises(InputError, match="no image for frame 2"):
        read_sequence(tmp_path / "a").images_in("all")


def test_the_dataset_root_points_to_its_subsets(tmp_path):
    write_sequence(tmp_path / "train" / "a", images=False)
    with pytest.raises(InputError, match=r"did you mean .*train"):
        find_sequences(tmp_path)


@pytest.mark.parametrize(
    "expected",
    [
        {2: "2.JPG", 10: "10.png"},
        {60: "00000060.jpg"},
        {1: "0.jpg", 2: "1.jpg"},
        {1: "frame_2.jpg", 2: "frame_10.jpg"},
    ],
)
def test_frame_numbers_from_names(expected, tmp_path):
    for name in [*expected.values(), "._000001.jpg", "Thumbs.db"]:
        (tmp_path / name).touch()
    assert {frame: path.name for frame, path in number_frames(tmp_path).items()} == expected


@pytest.mark.parametrize("channels", [1, 4])
def test_grey_and_rgba_images_become_bgr(channels, tmp_path):
    path = tmp_path / "é a.png"
    cv2.imencode(".png", np.full((4, 6, channels), 200, np.uint8))[1].tofile(path)
    np.testing.assert_array_equal(read_image(path), np.full((4, 6, 3), 200))


@pytest.mark.parametrize("content", [b"", b"not an image"])
def test_an_unreadable_image_is_named(content, tmp_path):
    (tmp_path / "7.jpg").write_bytes(content)
    with pytest.raises(InputError, match=r"7\.jpg: not a readable image"):
        read_image(tmp_path / "7.jpg")


VISDRONE = ["1,0,0,0,20,20,0,0,0,0", "1,0,30,0,20,20,0,0,0,0", "1,0,5,25,9,9,1,4,0,2", "1,1,9,9,5,9,1,1,1,0"]


@pytest.mark.parametrize("benchmark", ["VisDrone", None])
def test_ten_columns_have_classes_for_visdrone_or_beside_class_names(benchmark, tmp_path):
    root = write_sequence(tmp_path / "a", VISDRONE)
    if benchmark is None:
        (root / "gt" / "labels.txt").write_text("pedestrian\npeople\nbicycle\ncar\n")
    rows = read_sequence(root).read_ground_truth(benchmark)
    assert (rows.classes.tolist(), rows.scores.tolist()) == ([0, 0, 4, 1], [0, 0, 1, 1])
    assert rows.visibility.tolist() == [1, 1, 1, 1]


def test_the_frame_size_comes_from_seqinfo_or_else_from_an_image(tmp_path):
    (tmp_path / "img1").mkdir()
    assert read_sequence(tmp_path).frame_size is None
    cv2.imwrite(str(tmp_path / "img1" / "1.png"), np.zeros((4, 6), np.uint8))
    assert read_sequence(tmp_path).frame_size == (6, 4)
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nimWidth=12\nimHeight=8\n")
    assert read_sequence(tmp_path).frame_size == (12, 8)


def test_visdrones_layout_does_not_pass_for_pedestrians(tmp_path):
    sequence = read_sequence(write_sequence(tmp_path / "a", VISDRONE[2:], images=False))
    with pytest.raises(InputError, match=r"labels\.txt beside it, or score with --benchmark VisDrone"):
        sequence.read_ground_truth()
    assert sequence.read_ground_truth("MOT15").classes.tolist() == [1, 1]
