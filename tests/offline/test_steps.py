"""Each step by itself, on hand-worked cases. Where it asks the network, a rule answers."""

from dataclasses import replace

import numpy as np
import pytest
from track_rows import crossing, swapped, walk

from mottrack_plugin import mend
from mottrack_plugin.offline import AmbiguityCutter, LearnedLinker, Mender, SnappingFiller
from mottrack_plugin.offline.appearance import Appearance
from mottrack_plugin.offline.chains import Chains
from mottrack_plugin.offline.interface import LINK_STANDS, Decisions
from mottrack_plugin.offline.measures import statures, with_crowd_shifts
from mottrack_plugin.offline.mender import prepared


def tracklets_of(*rows):
    return prepared(mend(np.vstack(rows), steps=[]))


def last_frames(pieces):
    return [(int(former), int(frame)) for former, frame in zip(pieces.former_ids, pieces.frames, strict=True)]


def cuts(tracklets):
    """Each former id, and the frames after which it is cut."""
    pieces = AmbiguityCutter()(tracklets)
    return set(last_frames(pieces[:-1][(np.diff(pieces.ids) != 0) & (np.diff(pieces.former_ids) == 0)]))


def looking_as(tracklets, objects):
    noise = np.random.default_rng(0).normal(0, 0.05, (len(objects), 8))
    return replace(tracklets, embeddings=(np.eye(8)[objects] + noise).astype(np.float32))


def test_a_lone_track_is_cut_only_at_its_gap_and_its_jump():
    rows = walk(1, [*range(1, 31), *range(35, 121)], (0, 0), (2, 0))
    rows[rows[:, 0] > 80, 2::2] += 60
    assert cuts(tracklets_of(rows)) == {(1, 30), (1, 80)}


def test_crossing_tracks_are_cut_in_the_same_frames():
    found = cuts(tracklets_of(swapped(crossing(), 58)))
    assert {(1, 58), (2, 58)} <= found
    assert found == {(3 - track, frame) for track, frame in found}


def test_a_change_of_appearance_is_cut():
    tracklets = tracklets_of(*(walk(n, range(1, 101), (100 * n, 0)) for n in range(7)))
    objects = np.where((tracklets.ids == 3) & (tracklets.frames > 20), 7, tracklets.ids - 1)
    assert cuts(tracklets) == set()
    assert cuts(looking_as(tracklets, objects)) == {(3, 20)}


def test_appearance_speaks_for_a_link_only_if_it_tells_the_objects_apart():
    tracklets = tracklets_of(*(walk(n, [*range(1, 40), *range(50, 90)], (100 * n, 0)) for n in range(6)))
    chains, pairs = Chains.of(AmbiguityCutter()(tracklets)), (np.array([0, 0]), np.array([1, 3]))

    def evidence(objects):
        features = Appearance(looking_as(tracklets, objects), np.ones(len(objects))).link_features(
            chains, pairs
        )
        return features[:, :4].sum(axis=1)

    same, other = evidence(tracklets.ids)
    assert same > 2 and other < -2
    assert np.abs(evidence(0 * tracklets.ids)).max() < 0.5


class ByHeight:
    """Takes two sides of a cut for one object if their mean heights over a second are about equal."""

    def decide(self, inputs):
        change_of_height = inputs.pairs[:, 3 * 5 + 3]
        return Decisions(np.where(np.abs(change_of_height) < 0.24, 5.0, -5.0), None, None)


class Loyal:
    def decide(self, inputs):
        return Decisions(5 * inputs.pairs[:, LINK_STANDS], None, None)


def test_many_cuts_that_call_for_one_swap_make_it_once():
    given = tracklets_of(swapped(crossing(), 60))
    cutter = AmbiguityCutter(spacing_seconds=0)
    assert len(cuts(given)) and len(set(cutter(given).ids)) > 6
    mended = Mender([cutter, LearnedLinker(network=ByHeight())])(given)
    far = np.abs(mended.frames - 60) > 12
    assert set(zip(mended.ids[far], (mended.boxes[:, 3] - mended.boxes[:, 1])[far], strict=True)) == {
        (1, 100),
        (2, 110),
    }


def test_links_that_the_network_approves_stay():
    given = tracklets_of(swapped(crossing(), 60))
    assert np.array_equal(
        Mender([AmbiguityCutter(), LearnedLinker(network=Loyal())])(given).by_track().ids, given.ids
    )


@pytest.mark.parametrize(("is_cut", "ids"), [(False, 1), (True, 2)])
def test_no_link_is_made_across_a_cut_between_shots(is_cut, ids):
    given = tracklets_of(walk(1, range(1, 40), (0, 0)), walk(2, range(45, 80), (0, 0)))
    given.video.is_cut[41] = is_cut
    given = replace(given, video=replace(given.video))
    assert len(set(Mender([LearnedLinker(network=ByHeight())])(given).ids)) == ids


def test_gaps_get_lines_or_spare_detections_and_so_do_the_frames_before_a_track():
    everything = tracklets_of(walk(1, range(1, 21), (100, 0), (2, 0)))
    spare = everything[np.isin(everything.frames, [2, 3, 4, 12])]
    spare = replace(spare, boxes=spare.boxes + 3, former_ids=0 * spare.ids)
    given = replace(everything[~np.isin(everything.frames, [1, 2, 3, 4, 11, 12, 13])], spare=spare)
    filled = SnappingFiller(guess_seconds=0)(given).by_track()
    assert filled.frames.tolist() == list(range(2, 21))
    assert filled.boxes[:3, 0].tolist() == [107, 109, 111]
    assert filled.boxes[8:13, 0] == pytest.approx([120, 123.5, 127, 127.5, 128])
    assert filled.frames[filled.detection_index < 0].tolist() == [11, 13]


def test_a_pan_is_read_from_the_crowd():
    tracklets = mend(np.vstack([walk(n, [1, 2], (100 * n, 0), (8 + n, -2)) for n in range(9)]), steps=[])
    # The median step, times n / (n + 3).
    assert with_crowd_shifts(tracklets.by_track()).video.shifts.tolist() == [[0, 0], [9, -1.5]]


def test_stature_does_not_depend_on_distance():
    """Feet that lie 100 pixels lower belong to a box that is 50 taller. The third is taller by a tenth."""
    heights = {n: 50 * n * (1.1 if n == 3 else 1) for n in range(1, 6)}
    tracklets = tracklets_of(
        *(walk(n, range(1, 200), (90 * n, 100 * n - h), size=(20, h)) for n, h in heights.items())
    )
    found = statures(tracklets, np.ones(len(tracklets)))[::199]
    assert found[2] - found[3] == pytest.approx(np.log(1.1), abs=0.01)
    assert np.abs(np.delete(found, 2)).max() < 0.07
