import pickle
from functools import partial

import numpy as np
import pytest
from helpers import BareTracker, detections, ids_over, person, texture
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from mottrack_plugin.perception import OpticalFlowCamera
from mottrack_plugin.structures.boxes import nearby_pairs, pairwise_iou, touching_pairs
from mottrack_plugin.tracking.assigners.solvers import best_pairs

NO_BOXES = detections()


class LastEmbedding:
    """A scorer that remembers the last embedding, and is sure of a pair when it is the same."""

    wants_embeddings = False

    def load(self):
        pass

    def reading(self, found):
        return self

    def log_odds(self, table, found, pairs, head):
        memory, embeddings = table.state["appearance_memory"], found.features["embedding"]
        return 6 * (memory[pairs[0]] * embeddings[pairs[1]]).sum(axis=1) - 3

    def next_appearance(self, memory, found):
        return found.features["embedding"]


Fusion = partial(BareTracker, "MotionTracker")
WithAppearance = partial(BareTracker, "FusionTracker", scorers=LastEmbedding)


def test_a_few_good_boxes_or_many_fair_ones_make_a_track():
    def frames_until_reported(score):
        ids = ids_over(
            Fusion(max_score_stretch=1), [detections(), *[detections(person(0), scores=score)] * 30]
        )
        return ids.index([1]) if [1] in ids else None

    assert [frames_until_reported(score) for score in (1.0, 0.9, 0.66, 0.55, 0.3)] == [2, 2, 5, None, None]


def test_weak_boxes_carry_a_track_on():
    frames = [detections(person(2 * n), scores=0.9 if n < 10 else 0.3) for n in range(20)]
    assert ids_over(Fusion(), frames) == [[1]] * 20


def test_a_second_box_on_one_object_starts_no_track():
    assert ids_over(Fusion(), [detections(person(0), person(2))] * 5) == [[1]] * 5


def test_a_box_that_overlaps_a_better_one_needs_a_sure_score():
    frames = [detections(person(3 * t), person(3 * t + 10), scores=[0.95, 0.7]) for t in range(20)]
    assert ids_over(Fusion(), frames)[-1] == [1]


def test_overlapping_classes_stay_apart():
    tracker = Fusion()
    for frame in range(6):
        tracks = tracker.update(detections(person(0), person(3), labels=[frame % 2, 1 - frame % 2]))
        assert (tracks.ids.tolist(), tracks.labels.tolist()) == ([1, 2], [0, 1])


def test_a_track_is_reported_behind_another_but_not_in_the_open():
    def reported_while_unseen(*others):
        tracker = Fusion()
        ids_over(tracker, [detections(person(100 + 2 * n), *others) for n in range(20)])
        return [tracker.update(detections(*others)) for _ in range(40)]

    behind = reported_while_unseen([100, 50, 300, 300])
    assert [1 in each.ids for each in behind] == [True] * 19 + [False] * 21  # 0.8 s x 0.9 x 0.9
    np.testing.assert_allclose(behind[9].boxes[0], person(100 + 2 * 29), atol=1.5)
    assert not any(1 in each.ids for each in reported_while_unseen([400, 50, 600, 300]))


@pytest.mark.parametrize("frame_rate", [7, 30])
def test_lost_tracks_are_kept_for_the_same_time_at_any_rate(frame_rate):
    for missed, is_kept in ((frame_rate, True), (frame_rate + 1, False)):
        tracker, here = Fusion(max_lost_seconds=1), detections(person(0))
        tracker.reset(frame_rate)
        assert (
            ids_over(tracker, [*[here] * frame_rate, *[detections()] * missed, here])[-1] == [1]
        ) == is_kept


@pytest.mark.parametrize(("appearance", "seconds", "expected"), [(0, 5, [1]), (1, 5, [2]), (0, 3, [2])])
def test_who_left_at_frame_20_gets_their_id_back_at_120(appearance, seconds, expected):
    frames = [detections(person(500 + 6 * n)) for n in range(20)] + [detections()] * 100
    frames += [detections(person(6 * n), appearance=appearance) for n in range(3)]
    assert ids_over(WithAppearance(max_lost_seconds=seconds), frames)[-1] == expected


def test_without_appearance_an_id_returns_at_the_same_spot():
    frames = [detections(person(0))] * 20 + [detections()] * 100 + [detections(person(0))] * 3
    assert ids_over(Fusion(max_lost_seconds=5), frames)[-1] == [1]


def test_appearance_is_not_learnt_from_weak_boxes():
    tracker = WithAppearance()
    assert ids_over(tracker, [detections(person(0))] * 9 + [detections(person(0), appearance=1, scores=0.5)])[
        -1
    ] == [1]
    assert tracker.tracker.table.state["appearance_memory"][0].argmax() == 0


@pytest.mark.parametrize(("low", "high"), [(-0.5, 4.8), (10, 140)])
def test_scores_need_not_be_probabilities(low, high):
    tracker, random = Fusion(), np.random.default_rng(0)
    for frame in range(30):
        scores = low + (high - low) * np.array([*random.uniform(0.4, 1, 2), random.uniform(0, 0.1)])
        boxes = person(2 * frame), person(300 - frame), person(random.uniform(500, 5000))
        tracks = tracker.update(detections(*boxes, scores=scores))
    assert tracks.ids.tolist() == [1, 2]


def test_the_camera_motion_is_the_known_shift():
    camera, scene = OpticalFlowCamera(), texture(0, (1600, 800))
    assert camera(scene[:720, :1280], NO_BOXES) is None
    assert (camera(scene[:720, :1280], NO_BOXES) == np.eye(2, 3)).all()
    np.testing.assert_allclose(camera(scene[10:730, 30:1310], NO_BOXES), [[1, 0, -30], [0, 1, -10]], atol=0.3)


def test_a_large_object_does_not_move_the_camera():
    camera, frames = OpticalFlowCamera(), [texture(0, (640, 360)) for _ in range(2)]
    for shift, frame in zip((0, 6), frames, strict=True):
        frame[:, shift : 480 + shift] = texture(1, (480, 360))
        warp = camera(frame, detections([0, 0, 500, 360]))
    assert (warp == np.eye(2, 3)).all()


@pytest.mark.parametrize(
    "after", [texture(1), 0 * texture(0), texture(0, (300, 200)), np.zeros((1, 1, 3), np.uint8)]
)
def test_no_warp_across_a_cut_or_a_black_frame(after):
    camera = OpticalFlowCamera()
    assert [camera(image, NO_BOXES) for image in (texture(0), after, texture(0))] == [None] * 3


@pytest.mark.parametrize(("compensate", "expected"), [(True, [1]), (False, [])])
def test_a_track_survives_a_jolt_of_the_camera(compensate, expected):
    tracker, scene = Fusion(compensate_camera=compensate, lone_reach=0), texture(0)
    for left in [0] * 10 + [30]:
        image = scene[:360, left : left + 640]
        tracks = tracker.update(detections([300 - left, 100, 310 - left, 125]), image)
    assert tracks.ids.tolist() == expected


def test_without_frames_a_lost_track_moves_with_the_crowd():
    tracker, crowd = Fusion(), 100 * np.arange(28)
    ids_over(tracker, [detections(*map(person, crowd))] * 10)
    tracker.update(detections(*map(person, crowd[1:] + 10)))
    assert tracker.tracker.table.boxes[0, 0] == pytest.approx(10 * 27 / (27 + 3))


def test_the_process_noise_rises_behind_dancers_and_falls_behind_jitter():
    def noise_factor(offset_at):
        tracker = Fusion()
        ids_over(
            tracker, [detections(*(person(300 * k + offset_at(n, k)) for k in range(2))) for n in range(200)]
        )
        return tracker.tracker.life_cycle.motion.noise_factor[0]

    random = np.random.default_rng(0)
    assert noise_factor(lambda n, k: 25 * np.sin(n / 6 + k)) > 10
    assert noise_factor(lambda n, k: random.normal(0, 2)) < 1


def test_the_filter_equals_the_matrix_equations():
    # A square of side 100 at 15 frames a second, so a step is two ticks and the scale is 100.
    tracker = Fusion(adaptation_rate=0)
    tracker.reset(15)
    ids_over(tracker, [detections([0, 0, 100, 100], scores=1), detections([10, 0, 110, 100], scores=0.5)])
    state = {name: values[0, 0] for name, values in tracker.tracker.table.state.items() if values.ndim == 2}
    step = np.array([[1, 2], [0, 1]])
    covariance = step @ np.diag([6.0, 11]) ** 2 @ step.T + 2 * np.diag([1.1, 0.36]) ** 2
    gain = covariance[:, 0] / (covariance[0, 0] + (6 * (1 + 8 * 0.5)) ** 2)
    np.testing.assert_allclose([state["position"], state["velocity"]], [50, 0] + 10 * gain)
    np.testing.assert_allclose(
        [state["position_variance"], state["covariance"], state["velocity_variance"]],
        (covariance - np.outer(gain, covariance[0])).flat[[0, 1, 3]],
    )


def test_tracks_start_only_at_the_given_boxes():
    tracker = Fusion()
    for births in (np.array([person(40), person(500)]), NO_BOXES.boxes):
        found = detections(person(0), person(45), person(300), birth_boxes=births)
        assert tracker.update(found).boxes.tolist() == [person(45)]


@pytest.mark.parametrize(("clip", "expected"), [(False, [-40, 100, 80, 400]), (True, [0, 100, 80, 360])])
def test_boxes_are_clipped_only_on_request(clip, expected):
    tracks = Fusion(clip_boxes=clip).update(detections([-40, 100, 80, 400], image_size=(640, 360)))
    assert tracks.boxes.tolist() == [expected]


def test_state_levels_off_on_an_endless_video():
    tracker, sizes = Fusion(), []
    for frame in range(6000):
        tracker.update(detections(*[person(200 * (n % 16)) for n in range(frame // 10, frame // 10 + 3)]))
        if frame in (1999, 5999):
            sizes.append(len(pickle.dumps(tracker)))
    assert tracker.tracker.latest.ids.max() == 602
    assert sizes[1] < 1.1 * sizes[0]


@given(st.integers(0, 10**6), st.sampled_from([3, 40, 400]), st.sampled_from([1, 2, 6]), st.booleans())
def test_sparse_assignment_gains_as_much_as_the_dense_one(seed, side, links, has_ties):
    random = np.random.default_rng(seed)
    table = random.exponential(2, (side, side + 5)) * (random.random((side, side + 5)) < links / side) - 0.2
    table = table.round() if has_ties else table
    rows, columns = np.nonzero(table > -0.1) if not has_ties else np.nonzero(table)
    chosen = best_pairs(rows, columns, table[rows, columns])
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
    best = table.clip(0)[linear_sum_assignment(table.clip(0), maximize=True)].sum()
    assert table[rows[chosen], columns[chosen]].sum() == pytest.approx(best)


@given(st.integers(0, 10**6), st.integers(0, 20), st.integers(0, 20))
def test_the_sweep_finds_what_all_pairs_find(seed, first, second):
    random = np.random.default_rng(seed)
    centers, reach, points = (random.integers(1, 12, (n, 2)).astype(float) for n in (first, first, second))
    expected = np.argwhere((abs(centers[:, None] - points) <= reach[:, None]).all(axis=2))
    assert sorted(zip(*nearby_pairs(centers, reach, points), strict=True)) == [*map(tuple, expected)]
    boxes = np.hstack([centers, centers + reach]), np.hstack([points, points + 3])
    assert {*map(tuple, np.argwhere(pairwise_iou(*boxes)))} <= {*zip(*touching_pairs(*boxes), strict=True)}


@given(
    st.integers(0, 10**6),
    st.sampled_from([Fusion, WithAppearance]),
    st.sampled_from([0.1, 7, 30]),
    st.booleans(),
)
def test_invariants_and_no_change_with_later_frames(seed, kind, frame_rate, crosses_classes):
    random = np.random.default_rng(seed)

    def random_frame():
        count = random.integers(6)
        corners, kinds = random.uniform(0, 60, (count, 2)), random.integers(2, size=(2, count))
        boxes = np.hstack([corners, corners + random.uniform(0.1, 90, (count, 2))])
        return detections(*boxes, scores=random.random(count), labels=kinds[0], appearance=kinds[1])

    def run(frames):
        tracker = kind(match_across_classes=crosses_classes)
        tracker.reset(frame_rate)
        return [*map(tracker.update, frames)]

    start = [random_frame() for _ in range(8)]
    short, long = run(start), run(start + [random_frame() for _ in range(8)])
    assert pickle.dumps(short) == pickle.dumps(long[:8])
    label_of = {}
    for frame, tracks in enumerate(long, start=1):
        assert tracks.frame == frame and (np.diff(tracks.ids, prepend=0) > 0).all()
        assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all()
        assert crosses_classes or all(
            label_of.setdefault(n, label) == label for n, label in zip(tracks.ids, tracks.labels, strict=True)
        )
