"""Other libraries' detections in, and supervision's out."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import person, summary
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import HorizontalBoxes
from mmengine.structures import InstanceData

from mottrack_plugin import InputError, Tracker

# Every float type holds these numbers exactly.
ROWS = [[*person(0), 0.875, 2], [*person(128), 0.0625, 0], [*person(64), 0.75, 0]]


@pytest.fixture
def sv():
    return pytest.importorskip("supervision")


def instances(table, wrap=lambda boxes: boxes):
    return InstanceData(bboxes=wrap(table[:, :4]), scores=table[:, 4], labels=table[:, 5].long())


def hugging_face(table):
    return {"scores": table[:, 4], "labels": table[:, 5].long(), "boxes": table[:, :4]}


def ultralytics_boxes(table):
    return SimpleNamespace(data=table, xyxy=table[:, :4], conf=table[:, 4], cls=table[:, 5], id=None)


def ultralytics_results(table):
    return SimpleNamespace(boxes=ultralytics_boxes(table), names={0: "cat", 2: "owl"})


def like_supervision(table):
    rows = table.detach().double().numpy()
    return SimpleNamespace(xyxy=rows[:, :4], confidence=rows[:, 4], class_id=rows[:, 5].astype(int), data={})


FORMS = {
    "tensor": lambda table: table,
    "InstanceData": instances,
    "box types": lambda table: instances(table, HorizontalBoxes),
    "DetDataSample": lambda table: DetDataSample(pred_instances=instances(table)),
    "Hugging Face": hugging_face,
    "batch of one": lambda table: [hugging_face(table)],
    "Boxes": ultralytics_boxes,
    "Results": lambda table: (ultralytics_results(table),),
    "supervision": like_supervision,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_tracks_of_plain_rows(form):
    for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
        plain, other = Tracker(tracker="motion"), Tracker(tracker="motion")
        for rows in (ROWS, [], ROWS[::-1]):
            table = torch.tensor(rows, dtype=dtype, requires_grad=True).reshape(-1, 6)
            tracks = other.update(None, FORMS[form](table))
            assert summary(tracks) == summary(plain.update(None, rows))
        assert (tracks.labels.tolist(), tracks.detection_index.tolist()) == ([2, 0], [2, 0])


@pytest.mark.parametrize("empty", [[], (), np.zeros(0), np.zeros((0, 6)), torch.zeros(0), InstanceData()])
def test_nothing_detected(empty):
    assert len(Tracker(tracker="motion").update(None, empty)) == 0


def test_names_come_with_the_detections_unless_the_caller_gave_some():
    results = ultralytics_results(torch.tensor(ROWS))
    assert Tracker(tracker="motion").update(None, results).names == ["owl", "cat"]
    assert Tracker(tracker="motion", class_names=["dog"]).update(None, results).names == ["owl", "dog"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([hugging_face(torch.tensor(ROWS))] * 2, r"must be \(N, 5 or 6\)"),
        ([instances(torch.tensor(ROWS))] * 2, r"must be \(N, 5 or 6\)"),
        (torch.tensor([ROWS]), r"got shape \(1, 3, 6\)"),
        ({"boxes": [person(0)], "scores": [0.9, 0.8]}, "scores must be 1 numbers"),
        ({"boxes": [person(0)], "scores": [0.9], "labels": ["cat"]}, "labels must be 1 numbers"),
        ({"boxes": [[0, 0, 9]], "scores": [0.9]}, r"boxes must be \(N, 4\)"),
        (DetDataSample(), r"must be \(N, 5 or 6\)"),
        ("boxes.txt", r"must be \(N, 5 or 6\)"),
    ],
)
def test_other_things_are_refused_and_cost_no_frame(given, cause):
    tracker = Tracker(tracker="motion")
    with pytest.raises(InputError, match=cause):
        tracker.update(None, given)
    assert tracker.update(None, ROWS).frame == 1


def segmented(sv, rows):
    """Each mask has one pixel, and each item of data one value, that tell which row of ``ROWS`` it is."""
    table, masks = np.array(ROWS)[rows], np.eye(3, dtype=bool)[rows][:, None]
    data = {"class_name": np.array(["owl", "cat", "cat"])[rows], "depth": np.array(rows, float), "row": rows}
    return sv.Detections(table[:, :4], masks, table[:, 4], table[:, 5].astype(int), data=data)


@pytest.mark.parametrize("settings", [{}, {"assignment": "mht"}])
def test_masks_and_data_follow_their_tracks(settings, sv):
    tracker = Tracker(tracker="motion", **settings)
    output = [tracker.update(None, segmented(sv, rows)) for rows in ([0, 1, 2], [1, 2, 0])] + tracker.flush()
    for tracks in output[-2:]:
        result = tracks.to_supervision()
        assert (result.tracker_id.tolist(), result.class_id.tolist()) == ([1, 2], [2, 0])
        assert (
            result.mask[:, 0].argmax(axis=1).tolist() == result["depth"].tolist() == result["row"] == [0, 2]
        )
        assert result["class_name"].tolist() == tracks.names == ["owl", "cat"]
        assert (result.xyxy == tracks.boxes).all() and result.confidence.tolist() == [0.875, 0.75]


def test_predicted_rows_have_blank_masks_and_data(sv):
    tracker = Tracker(tracker="motion", fill_gaps=1)
    tracks = [tracker.update(None, segmented(sv, rows)) for rows in ([0, 2], [2], [0, 2])][-1]
    result = tracks.to_supervision()
    assert (result.mask.sum(axis=(1, 2)).tolist(), result["row"]) == ([0, 1], [None, 2])
    np.testing.assert_array_equal(result["depth"], [np.nan, 2])
    assert result["class_name"].tolist() == ["owl", "cat"]


def test_supervision_takes_empty_and_foreseen_frames(sv):
    tracker, image = Tracker(tracker="motion"), np.zeros((240, 320, 3), np.uint8)
    output = [tracker.update(None, ROWS), tracker.predict(), tracker.update(None, sv.Detections.empty())]
    results = [each.to_supervision() for each in output]
    assert [each.tracker_id.tolist() for each in results] == [[1, 2], [1, 2], []]
    assert [sv.BoxAnnotator().annotate(image.copy(), each).any() for each in results] == [True, True, False]


def test_supervisions_detections_without_scores_or_labels_keep_their_own_names(sv):
    given = sv.Detections(np.array([person(0), person(64)]), data={"class_name": np.array(["owl", "cat"])})
    result = Tracker(tracker="motion").update(None, given).to_supervision()
    assert (result["class_name"].tolist(), result.confidence.tolist()) == (["owl", "cat"], [1, 1])
