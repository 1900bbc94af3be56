from dataclasses import dataclass
from itertools import pairwise, permutations, product

import numpy as np
import pytest
from helpers import BareTracker, detections, person
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin.tracking import Cue, TrackTable
from mottrack_plugin.tracking.assigners.global_hypothesis import best_hypothesis
from mottrack_plugin.tracking.assigners.solvers import greedy_pairs
from mottrack_plugin.tracking.gates import LastBoxGate


@dataclass(kw_only=True)
class TableCue(Cue):
    """A box's left side is its number. The log-odds of b after a track's last number a are ``odds[a, b]``."""

    odds: np.ndarray

    def score(self, table, found, pairs):
        return self.odds[table.last_boxes[pairs[0], 0].astype(int), found.boxes[pairs[1], 0].astype(int)]


def scored_by(odds, cue=TableCue, **options):
    """The paper's tracker without its gate, and with a table in the scorer's place."""
    plain = dict(gate_ratio=None, duplicate_iou=1, smooth_boxes=False, assignment="greedy")
    plain |= dict(strong_score=0, birth_score=0.4, weak_weight=1, overlap_weight=0)
    cues = [cue(odds=odds), "OverlapCue", "PrecedenceCue"]
    return BareTracker("BilinearLSTMTracker", scorers=None, cues=cues, **plain | options)


def numbered(numbers, score=0.9):
    return detections(*map(person, numbers), scores=score)


def paths(tracker, frames):
    output = [*map(tracker.update, frames), *tracker.flush()]
    assert [tracks.frame for tracks in output] == list(range(1 - tracker.tracker.delay, len(frames) + 1))
    found = {}
    for tracks in output:
        for track, box in zip(tracks.ids, tracks.boxes, strict=True):
            found.setdefault(track, []).append(int(box[0]))
    return sorted(found.values())


def test_greedy_takes_the_best_pair_first():
    rows, columns = np.indices((2, 2)).reshape(2, -1)
    assert greedy_pairs(rows, columns, 0.5 - np.array([0.1, 0.2, 0.15, 0.9])).tolist() == [0]


def test_the_papers_gate():
    table = TrackTable.born_from(TrackTable.empty().step, {}, np.arange(1), detections([0, 0, 10, 20]))
    boxes = np.array([[34, 39, 44, 59], [36, 0, 46, 20], [0, 41, 10, 61], [0, 0, 19, 20], [0, 0, 10, 11]])
    assert LastBoxGate(strong_score=0).pairs(table, detections(*boxes))[1].tolist() == [0]


@given(st.integers(0, 10**6))
def test_the_global_hypothesis_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    is_optional = random.random(4) < 0.4
    trees = np.concatenate([np.arange(4), random.integers(0, 4, 8)])
    histories = np.where(random.random((12, 3)) < 0.3, -1, random.integers(0, 4, (12, 3)) + 4 * np.arange(3))
    histories[:4] = -1
    scores = random.normal(1, 2, 12)

    def is_valid(choice):
        used = histories[choice][histories[choice] >= 0]
        return len(set(used)) == len(used)

    options = [[*np.flatnonzero(trees == tree), *[None] * int(is_optional[tree])] for tree in range(4)]
    choices = ([branch for branch in each if branch is not None] for each in product(*options))
    best = max(scores[choice].sum() for choice in choices if is_valid(choice))
    chosen = best_hypothesis(trees, histories, scores, is_optional, fallback=np.arange(12) < 4, max_nodes=200)
    counts = np.bincount(trees[chosen], minlength=4)
    assert is_valid(chosen) and ((counts == 1) | (is_optional & (counts == 0))).all()
    assert scores[chosen].sum() == pytest.approx(best)


@given(st.integers(0, 10**6))
def test_unpruned_trees_find_the_best_paths_of_all(seed):
    odds = np.random.default_rng(seed).normal(0.5, 2, (8, 8))
    gain = 6 * odds / np.hypot(odds, 6)

    def total(found):
        return sum(gain[a, b] for path in found for a, b in pairwise(path))

    def all_choices():
        for turns in product(*(set(permutations([first, first + 1, None, None], 2)) for first in (2, 4, 6))):
            yield [[track, *(turn[track] for turn in turns if turn[track] is not None)] for track in (0, 1)]

    unpruned = dict(depth=3, max_branches=100, min_gain=-np.inf, sure_gain=np.inf, beam=np.inf)
    tracker = scored_by(odds, assignment="mht", mht=unpruned, birth_score=0.8)
    frames = [numbered([0, 1]), *(numbered([first, first + 1], score=0.5) for first in (2, 4, 6))]
    assert total(paths(tracker, frames)) == pytest.approx(max(map(total, all_choices())))


def crossing():
    """A has the even numbers and B the odd ones. In the crossing, at 2 to 7, each track is drawn to
    the other's first box, and only after it does either look like its old self again."""
    odds = np.full((12, 12), -5.0)
    for number in range(2, 10):
        odds[number, number + 2] = 4
    odds[0, 2] = odds[1, 3] = 1.5
    odds[0, 3] = odds[1, 2] = 2
    return odds


class RemembersItsStart(TableCue):
    """Like a long memory: from number 8 on, a detection also has to match the track's first."""

    def score(self, table, found, pairs):
        numbers = found.boxes[pairs[1], 0]
        is_stranger = (numbers >= 8) & (table.keys[pairs[0]] % 2 != numbers % 2)
        return super().score(table, found, pairs) - 3 * is_stranger


@pytest.mark.parametrize(
    ("options", "is_right"),
    [
        (dict(assignment="greedy"), False),
        (dict(assignment="hungarian"), False),
        (dict(assignment="mht", mht=dict(depth=2)), False),
        (dict(assignment="mht"), True),
    ],
)
def test_a_crossing_that_needs_three_frames_of_hindsight(options, is_right):
    found = paths(
        scored_by(crossing(), RemembersItsStart, **options), [numbered([n, n + 1]) for n in range(0, 12, 2)]
    )
    right = [[0, 2, 4, 6, 8, 10], [1, 3, 5, 7, 9, 11]]
    assert found == right if is_right else [path[:4] for path in found[:2]] == [[0, 3, 5, 7], [1, 2, 4, 6]]


@given(
    st.lists(st.sets(st.integers(0, 5)), max_size=14),
    st.integers(0, 10**6),
    st.integers(1, 3),
    st.integers(0, 2),
)
def test_mht_uses_each_detection_once_and_stays_bounded(video, seed, confirm_hits, fill_gaps):
    odds = np.random.default_rng(seed).normal(0, 3, (6, 6))
    options = dict(confirm_hits=confirm_hits, max_lost_seconds=0.1, fill_gaps=fill_gaps, duplicate_iou=0.9)
    tracker = scored_by(odds, assignment="mht", mht=dict(max_branches=3), **options)
    output = []
    for frame, numbers in enumerate(video, 1):
        output.append(tracker.update(numbered(sorted(numbers))))
        assert tracker.tracker.latest.frame == frame and set(tracker.tracker.latest.boxes[:, 0]) <= numbers
        assert np.bincount(tracker.tracker.assigner.branches.keys).max(initial=0) <= 3
        assert tracker.tracker.assigner.histories.shape[1] <= 3
    output = [tracks for tracks in output + tracker.flush() if tracks.frame > 0]
    assert [tracks.frame for tracks in output] == list(range(1, len(video) + 1))
    for tracks, numbers in zip(output, video, strict=True):
        assert len(set(tracks.ids)) == len(tracks)
        assert fill_gaps or len(set(tracks.boxes[:, 0]) & numbers) == len(tracks)


@given(st.lists(st.sets(st.integers(0, 3)), min_size=3, max_size=14))
def test_without_ambiguity_mht_equals_greedy(video):
    frames, odds = [numbered(sorted(numbers)) for numbers in video], 10 * np.eye(4) - 5
    options = dict(max_lost_seconds=0.1)
    assert paths(scored_by(odds, assignment="mht", **options), frames) == paths(
        scored_by(odds, **options), frames
    )


def test_weak_detections_only_carry_on_tracks_seen_in_the_last_frame():
    frames = [numbered([0]), numbered([1], score=0.5), numbered([]), numbered([2], score=0.5), numbered([3])]
    assert paths(scored_by(np.ones((4, 4)), strong_score=0.6, birth_score=0.6), frames) == [[0, 1, 3]]


@pytest.mark.parametrize(("overlap_weight", "taken"), [(0, 30), (4, 1)])
def test_the_overlap_bonus_can_overrule_the_scorer(overlap_weight, taken):
    odds = np.tile(np.linspace(1, 2, 31), (31, 1))
    tracker = scored_by(odds, overlap_weight=overlap_weight)
    assert paths(tracker, [numbered([0]), numbered([1, 30])]) == [[0, taken]]


def test_misses_can_be_limited_by_hits():
    frames = [numbered(each) for each in ([0], [0], [], [], [], [0])]
    assert paths(scored_by(np.ones((1, 1))), frames) == [[0, 0, 0]]
    assert paths(scored_by(np.ones((1, 1)), max_misses_per_hit=1), frames) == [[0, 0]]
