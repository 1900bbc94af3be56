from dataclasses import replace

import numpy as np
import pytest
from helpers import write_sequence
from hypothesis import given, settings
from hypothesis import strategies as st

from mottrack_plugin import InputError
from mottrack_plugin.datasets import simulation
from mottrack_plugin.datasets.simulation.clip import BoxClip, boxes_as_rows, lasting_noise, occlusions
from mottrack_plugin.structures.boxes import box_centers, paired_iou

STEPS = (
    "PickFrames",
    "HideBehindScenery",
    "MoveCamera",
    "SimulateDetector",
    "AddPhantoms",
    "DegradeDetections",
    "SimulateAppearance",
)


def standing(*boxes, frames=200, seed=0):
    count = len(boxes)
    numbers, ids = np.divmod(np.arange(frames * count), count)
    truth = boxes_as_rows(numbers, ids, np.array(boxes, dtype=float)[ids], np.ones(len(ids)))
    return BoxClip(np.arange(frames) / 30, (640, 360), truth, random=np.random.default_rng(seed))


def test_noise_has_its_variance_and_its_time_constant():
    noise = lasting_noise(np.random.default_rng(0), 5, (11, 20000))
    np.testing.assert_allclose(noise.std(axis=1), 1, atol=0.02)
    assert np.mean(noise[0] * noise[5]) == pytest.approx(1 / np.e, abs=0.02)


def test_the_box_that_reaches_farther_down_hides_the_other():
    hidden, occluders = occlusions(standing([0, 0, 10, 10], [6, 0, 20, 20], frames=2).truth)
    assert (hidden.tolist(), occluders.tolist()) == ([0.4, 0, 0.4, 0], [1, 1, 3, 3])


def test_what_scenery_covers_is_not_detected_and_counts_for_nothing():
    clip = standing([0, 0, 40, 100], [500, 0, 540, 100], frames=2)
    hide = simulation.HideBehindScenery(prob=1, obstacles=(1, 1), width=(2, 2), height=(2, 2))
    clip = hide(replace(clip, detections=clip.truth))
    (free,) = set(clip.detections.ids)
    assert clip.truth.scores.tolist() == clip.truth.visibility.tolist() == [free == 0, free == 1] * 2


def test_phantoms_are_weaker_than_objects_and_last():
    clip = standing([100, 100, 140, 200])
    clip = replace(clip, detections=replace(clip.truth, scores=np.full(200, 0.9)))
    found = simulation.AddPhantoms(prob=1, amount=(9, 9), threshold=(0, 0))(clip).detections
    phantoms = found[found.ids < 0]
    assert len(found) - len(phantoms) == 200 and np.median(phantoms.scores) < 0.7
    assert (paired_iou(phantoms.at(0).boxes, phantoms.at(199).boxes) > 0.3).all() and len(phantoms) >= 200


def test_hidden_objects_are_found_less_often_and_boxes_stay_near_their_objects():
    found = np.zeros(2)
    for seed in range(20):
        clip = standing([100, 100, 140, 200], [90, 60, 200, 300], seed=seed)
        rows = simulation.SimulateDetector()(clip).detections
        found += np.bincount(rows.ids, minlength=2)
        assert np.median(paired_iou(rows.boxes, clip.truth.boxes[rows.ids])) > 0.5
    assert found[0] < 0.6 * found[1] and found[1] > 0.9 * 20 * 200


@pytest.mark.parametrize("seed", range(3))
def test_the_warps_are_the_cameras_motion(seed):
    camera = simulation.MoveCamera(move_prob=1, warp_prob=1, zoom=(1.2, 1.3))
    clip = camera(standing([300, 160, 340, 200], seed=seed))
    centers, warps = box_centers(clip.truth.boxes), clip.warps[1:]
    assert np.ptp(centers, axis=0).min() > 1
    np.testing.assert_allclose(
        np.einsum("tij,tj->ti", warps[..., :2], centers[:-1]) + warps[..., 2], centers[1:]
    )


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([simulation.SimulatedScenes, simulation.SimulatedStreets]))
def test_every_clip_is_a_sound_video(seed, scenes):
    clip = scenes(frames=40)(np.random.default_rng(seed))
    for name in STEPS:
        clip = getattr(simulation, name)()(clip)
    truth, frames = clip.truth, list(clip.frames())
    assert (np.diff(clip.times) > 0).all() and sum(map(len, frames)) == len(clip.detections)
    assert len(np.unique(np.column_stack([truth.frames, truth.ids]), axis=0)) == len(truth)
    for rows in (truth, clip.detections):
        assert (np.diff(rows.frames) >= 0).all() and (rows.boxes[:, 2:] > rows.boxes[:, :2]).all()
        assert ((rows.scores >= 0) & (rows.scores <= 1)).all()
    assert clip.embeddings is None or np.isfinite(clip.embeddings).all()


def test_embeddings_of_one_object_are_more_alike_than_those_of_two():
    clip = standing([0, 0, 40, 100], [200, 0, 240, 100])
    encoder = simulation.SimulateAppearance(prob=1, team_prob=0, pose=(0.3, 0.3), noise=(0.2, 0.2))
    first, second = (
        encoder(replace(clip, detections=clip.truth)).embeddings.reshape(200, 2, -1).swapaxes(0, 1)
    )
    assert np.linalg.norm(first - first[::-1]) < np.linalg.norm(first - second) / 2


def dataset(root, names, length=30, **options):
    for place, name in enumerate(names):
        gt = [f"{frame},1,{100 * place + frame},5,20,30,1,1,1" for frame in range(1, length + 1)]
        write_sequence(root / name, gt, length, size=(640, 360), images=False)
    return simulation.BoxClipDataset(str(root), [dict(detections="public")], [], **options)


def test_held_out_footage_is_never_drawn(tmp_path):
    several = dataset(tmp_path / "several", "abcd", hold_out=True)
    assert [each.sequence.name for each in several.held_out] == ["a", "d"]
    assert {several[0, step].truth.boxes[0, 0] for step in range(30)} == {101, 201}
    one = dataset(tmp_path / "one", "a", hold_out=True)
    assert one.held_out[0].frames == range(21, 31) and one[0, 0].truth.boxes[:, 0].max() == 20
    assert one.held_out[0].description == "a from frame 21 with simulated detections"


@pytest.mark.parametrize(("length", "cause"), [(1, "no tracks to learn from"), (4, "too few")])
def test_too_little_footage_is_refused(tmp_path, length, cause):
    with pytest.raises(InputError, match=cause):
        dataset(tmp_path, "a", length, hold_out=True)
