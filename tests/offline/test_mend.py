"""``mend`` with the shipped network, on cases whose truth is known."""

import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from helpers import run_program, walking
from hypothesis import given, settings
from hypothesis import strategies as st
from track_rows import as_rows, crossing, identities, swapped, walk, with_noise

from mottrack_plugin import InputError, Tracker, mend
from mottrack_plugin.formats.finding import find_sequences, one_copy_each
from mottrack_plugin.offline import Step
from mottrack_plugin.tracking import option


@pytest.mark.parametrize("frame", [57, 60, 64])
@pytest.mark.parametrize("noise", [with_noise, np.copy])
def test_a_swap_at_a_crossing_is_undone(frame, noise):
    truth = crossing()
    assert identities(truth, as_rows(mend(noise(swapped(truth, frame))))) == {(1, 1), (2, 2)}


def test_a_long_videos_mistakes_are_undone_in_turn():
    """The gap is too long for the first round, after which only the links near a change are scored."""
    truth = [crossing(), walk(3, range(1, 121), (600, 500), (2, 0))]
    truth += [walk(n, np.flatnonzero(np.arange(1201) % 9), (150 * n, 900)) for n in range(4, 9)]
    given = np.vstack(
        [swapped(truth[0], 60), truth[1][:40], truth[1][75:] + np.array([0, 9, 0, 0, 0, 0]), *truth[2:]]
    )
    pairs = identities(np.vstack(truth[:2]), as_rows(mend(with_noise(given))))
    assert len(pairs) == len({track for _, track in pairs}) == 3


def test_a_broken_track_is_joined_and_its_gap_filled():
    truth = walk(1, range(1, 121), (100, 100), (3, 0.5))
    broken = np.vstack([truth[:50], truth[65:] + np.array([0, 6, 0, 0, 0, 0])])
    mended = mend(with_noise(broken))
    assert mended.ids.tolist() == [1] * 120
    assert np.abs(mended.boxes - truth[:, 2:]).max() < 4
    assert mended.to_dict()["predicted"] == [False] * 50 + [True] * 15 + [False] * 55


@pytest.mark.parametrize("stride", [2, 6])
def test_the_frames_that_a_detector_skipped_are_filled(stride):
    truth = crossing(121)
    given = swapped(truth, 60)[truth[:, 0] % stride == 1]
    mended = mend(with_noise(given)).by_track()
    assert np.array_equal(as_rows(mended)[:, :2], truth[:, :2])
    assert np.abs(mended.boxes - truth[:, 2:]).max() < 3


def test_pieces_of_two_classes_are_not_joined():
    rows = with_noise(walk(1, range(1, 121), (100, 100), (3, 0)))
    rows = np.column_stack([rows, rows[:, 0] > 60])
    rows[60:, 1] = 2
    mended = mend(rows)
    assert set(zip(mended.ids, mended.labels, strict=True)) == {(1, 0), (2, 1)}


def test_a_weak_blip_is_dropped_and_noise_is_smoothed():
    truth = crossing()
    given = with_noise(truth, 2)
    blip = np.column_stack([walk(9, [30, 31], (900, 400)), [0.2, 0.25]])
    mended = mend(np.vstack([given, blip])).by_track()
    assert len(mended) == len(truth)
    assert np.abs(mended.boxes - truth[:, 2:]).mean() < 0.5 * np.abs(given[:, 2:6] - truth[:, 2:]).mean()


def test_a_trackers_frames_keep_their_times_and_class_names():
    tracker = Tracker(class_names=["walker"])
    frames = [tracker.update(None, walking(n), time=1.7e9 + n / 10) for n in range(30)]
    mended = list(mend(frames).by_frame())
    assert [(each.frame, each.time) for each in mended] == [(each.frame, each.time) for each in frames]
    assert all(each.names == ["walker"] * 2 and each.ids.tolist() == [1, 2] for each in mended)


def test_it_needs_no_torch(tmp_path):
    code = "import sys; from mottrack_plugin import mend; rows = [[n, 7, n, 0, n + 9, 20] for n in range(30)]"
    assert (
        run_program(tmp_path, sys.executable, "-c", f"{code}; print(len(mend(rows)), 'torch' in sys.modules)")
        == "30 False\n"
    )


def test_a_step_of_ones_own_gets_its_setting():
    @dataclass(kw_only=True)
    class Shift(Step):
        pixels: float = option(0.0)

        def __call__(self, tracklets):
            return replace(tracklets, boxes=tracklets.boxes + self.pixels)

    assert mend([[1, 5, 0, 0, 9, 9]], steps=[Shift], pixels=2).boxes.tolist() == [[2, 2, 11, 11]]


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ([[1, 1, 0, 0, 9, 9], [1, 1, 5, 5, 9, 9]], {}, "id 1 has two boxes in frame 1"),
        ([[1, -1, 0, 0, 9, 9]], {}, "whole numbers from 0"),
        ([[1.5, 1, 0, 0, 9, 9]], {}, "whole numbers from 0"),
        ([[1, 1, 100, 100, 40, 90]], {}, "not widths and heights"),
        ([[1, 1, 0, 0, 9]], {}, "frame, id, x1"),
        ("results.txt", {}, "frame, id, x1"),
        ([[1, 1, 0, 0, 9, 9], [1e12, 1, 0, 0, 9, 9]], {}, "the number of frames"),
        ([[1, 1, 0, 0, 9, 9]], dict(frame_rate=0), "frame_rate"),
        ([], dict(keep_treshold=0.3), "keep_threshold"),
        ([], dict(steps=["OverlapCue"]), "OverlapCue"),
    ],
)
def test_bad_input_is_refused_with_its_cause(given, options, cause):
    with pytest.raises(InputError, match=cause):
        mend(given, **options)


def test_two_videos_at_once_are_refused():
    tracks = Tracker().update(None, walking(0))
    with pytest.raises(InputError, match="one video at a time"):
        mend([tracks, tracks])


@st.composite
def any_tracks(draw):
    """Up to six tracks that jump, flicker and lie on each other."""
    random, rows = np.random.default_rng(draw(st.integers(0, 2**32))), [np.zeros((0, 8))]
    for track in range(draw(st.integers(0, 6))):
        frames = np.flatnonzero(random.random(40) < draw(st.sampled_from([0.05, 0.7, 1]))) + 1
        start, speed = (draw(st.sampled_from(each)) for each in ([0, 10, 200], [0, 3, -30]))
        found = walk(track, frames, (start, 50), (speed, 0), draw(st.sampled_from([(40, 100), (2, 1)])))
        found[:, 2:] += random.normal(0, draw(st.sampled_from([0, 1, 20])), (len(found), 4))
        found[:, 4:] = np.maximum(found[:, 4:], found[:, 2:4])
        scores, label = random.uniform(0.3, 1, len(found)), draw(st.integers(0, 1))
        rows.append(np.column_stack([found, scores, np.full(len(found), label)]))
    return np.vstack(rows)


@given(any_tracks(), st.sampled_from([0.5, 30, 240]), st.randoms())
def test_any_tracks_give_one_sound_result_in_any_order_and_numbering(rows, rate, random):
    kept, mended = rows.copy(), mend(rows, rate)
    assert np.array_equal(rows, kept)
    assert len(set(zip(mended.frames, mended.ids, strict=True))) == len(mended)
    assert (mended.boxes[:, 2:] > mended.boxes[:, :2]).all() and np.isfinite(as_rows(mended)).all()
    assert np.isin(mended.frames, mended.video.numbers).all()

    other = rows[random.sample(range(len(rows)), len(rows))]
    other[:, 1] = np.array(random.sample(range(10**9), 6))[other[:, 1].astype(int)]
    assert np.array_equal(as_rows(mend(other, rate)), as_rows(mended))


@given(st.integers(0, 2**32), st.integers(1, 12), st.sampled_from([10, 25, 30]))
@settings(max_examples=40)
def test_perfect_tracks_keep_their_identities(seed, count, rate):
    random, truth = np.random.default_rng(seed), []
    for track in range(count):
        first, height = random.integers(1, 80), random.uniform(60, 200)
        frames = range(first, first + random.integers(30, 120))
        size = height * random.uniform(0.3, 0.5), height
        truth.append(walk(track, frames, random.uniform(0, 500, 2), random.normal(0, 2, 2), size))
    truth = np.vstack(truth)
    pairs = identities(truth, as_rows(mend(truth, rate)))
    assert len(pairs) == len({track for _, track in pairs}) == count


def test_mot17s_true_tracks_keep_their_identities(real_data):
    """MOT17-02 is no such case: its labels give a person who stands still a new id after a few frames."""
    for sequence in one_copy_each(find_sequences(real_data / "MOT17/train")):
        if sequence.name.startswith("MOT17-02"):
            continue
        truth = sequence.read_ground_truth()
        truth = truth[(truth.scores != 0) & (truth.classes == 1)]
        rows = np.column_stack([truth.frames, truth.ids, truth.boxes])
        mended = mend(rows, sequence.frame_rate, sequence.image_size)
        pairs = set(
            zip(*(each[mended.former_ids > 0] for each in (mended.former_ids, mended.ids)), strict=True)
        )
        assert len(pairs) == len(set(mended.ids)) == len(set(truth.ids)), sequence.name
