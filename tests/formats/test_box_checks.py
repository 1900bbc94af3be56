import numpy as np
import pytest
from helpers import write_coco_video, write_rows, write_sequence

from mottrack_plugin import InputError
from mottrack_plugin.formats.finding import find_sequences
from mottrack_plugin.formats.mot_text import read_detections, read_results
from mottrack_plugin.formats.sequence import read_sequence

SIZE = (640, 480)
FORMS = {
    "right": lambda low, high: (low, high - low),
    "corners": lambda low, high: (low, high),
    "centres": lambda low, high: ((low + high) / 2, high - low),
    "fractions": lambda low, high: (low / SIZE, (high - low) / SIZE),
    "another resolution": lambda low, high: (2 * low, 2 * (high - low)),
}


def walkers(form):
    """Two people cross the image from edge to edge, with their boxes clipped to it."""
    for frame, x in enumerate(range(-30, 630, 6), start=1):
        for track, (left, top) in enumerate([(x, 100), (600 - x, 300)], start=1):
            low, high = np.clip([[left, top], [left + 40, top + 100]], 0, SIZE)
            yield ",".join(map(str, [frame, track, *np.ravel(FORMS[form](low, high)), 1]))


@pytest.mark.parametrize("form", [*FORMS][1:])
def test_a_wrong_form_is_named_in_every_kind_of_file(form, tmp_path):
    root = write_sequence(tmp_path / "a", list(walkers(form)), length=110, size=SIZE, images=False)
    with pytest.raises(InputError, match=rf"gt\.txt: .*{form}"):
        read_sequence(root).read_ground_truth()
    for reader in (read_detections, read_results):
        with pytest.raises(InputError, match=form):
            reader(root / "gt/gt.txt", image_size=SIZE)


@pytest.mark.parametrize(("form", "names"), [("corners", "x1,y1,x2,y2"), ("centres", "cx,cy,w,h")])
def test_the_header_that_the_message_suggests_gives_the_right_boxes(form, names, tmp_path):
    path = write_rows(tmp_path / "a.txt", ["frame,id,x,y,w,h,score", *walkers(form)])
    with pytest.raises(InputError, match=f"frame,id,{names},score"):
        read_results(path, image_size=SIZE)
    write_rows(path, [f"frame,id,{names},score", *walkers(form)])
    right = read_results(write_rows(tmp_path / "b.txt", walkers("right")), image_size=SIZE)
    np.testing.assert_array_equal(read_results(path, image_size=SIZE).boxes, right.boxes)


def test_sizes_under_the_names_of_corners_are_refused(tmp_path):
    with pytest.raises(InputError, match="hold a width and a height"):
        read_results(write_rows(tmp_path / "a.txt", ["frame,id,x1,y1,x2,y2,score", *walkers("right")]))


@pytest.mark.parametrize(
    "boxes",
    [
        [(-40, 100, 120, 300)],
        [(900, 10, 30, 60)],
        [(1, 1, 1, 1)],
        [(100 - 5 * step, 200, 150 + step, 400 + step) for step in range(30)],
        [(560 + 2 * step, 100, 40 + step / 2, 100) for step in range(40)],
    ],
    ids=["past the edge", "wholly outside", "one pixel", "close to the camera", "leaving"],
)
def test_real_boxes_that_leave_the_image_are_kept(boxes, tmp_path):
    rows = [",".join(map(str, [frame, -1, *box, 1])) for frame, box in enumerate(boxes, start=1)]
    assert len(read_detections(write_rows(tmp_path / "a.txt", rows), image_size=SIZE)) == len(boxes)


def test_fractions_in_a_coco_video_file_are_named(tmp_path):
    path = write_coco_video(tmp_path / "a.json", write_sequence(tmp_path / "a", ["1,1,8,8,8,8"]))
    path.write_text(path.read_text().replace("8.0", "0.125"))
    with pytest.raises(InputError, match="fractions"):
        find_sequences(path)
