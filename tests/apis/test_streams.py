"""Several streams, copies and pickles of a tracker, and frames that are too full."""

import pickle
import shutil
import sys
import time
import tracemalloc
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import painted, run_program, summary, walking

from mottrack_plugin import InputError, Streams, Tracker

NAMES = ["motion", "fusion", "relationtrack", "blstm", "blstm-mht", "blstm-gte"]
CARRY_ON = """
import pickle, sys
tracker, frames = pickle.load(open(sys.argv[1], "rb"))
print([tracker.update(*each).boxes.round(2).tolist() for each in frames])
"""


def overlapping(count=8400):
    corners = np.random.default_rng(0).uniform(0, 100, (count, 2))
    return np.c_[corners, corners + 200, np.full(count, 0.9)]


def separate(count, shift=0):
    corners = 50.0 * np.column_stack(np.divmod(np.arange(count), 70)) + shift
    return np.c_[corners, corners + 30, np.full(count, 0.9)]


@pytest.mark.parametrize("name", NAMES)
def test_a_pickled_or_copied_tracker_carries_on_with_the_same_output(name):
    tracker = Tracker(tracker=name, fill_gaps=1)
    tracker.update(*painted(0)), tracker.predict(), tracker.update(*painted(2))
    stored = pickle.dumps(tracker)
    runs = [
        [summary(tracks) for tracks in [each.update(*painted(3)), each.predict(), *each.flush()]]
        for each in (deepcopy(tracker), pickle.loads(stored), tracker)
    ]
    assert runs[0] == runs[1] == runs[2] and runs[0][-1][1] == [1, 2]
    assert len(stored) < 500_000  # The smallest weights alone are larger.


def test_a_pickle_finds_its_weights_from_elsewhere_and_notices_new_ones(
    tiny_checkpoint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(tiny_checkpoint, "mine.pth")
    Path("elsewhere").mkdir(), Path("cpu").touch()
    tracker, frames = Tracker("relationtrack_demo", "mine.pth", device="cpu"), [*map(painted, range(4))]
    tracker.update(*frames.pop(0))
    Path("state.pkl").write_bytes(pickle.dumps((tracker, frames)))
    expected = [tracker.update(*each).boxes.round(2).tolist() for each in frames]
    assert expected[-1] and str(expected) in run_program(
        "elsewhere", sys.executable, "-c", CARRY_ON, "../state.pkl"
    )

    stored = torch.load("mine.pth", weights_only=False)
    next(iter(stored["state_dict"].values())).add_(1)
    torch.save({"state_dict": stored["state_dict"]}, "mine.pth")
    with pytest.raises(InputError, match="the checkpoint has changed"):
        pickle.loads(Path("state.pkl").read_bytes())[0].update(*frames[0])


@pytest.mark.parametrize("name", ["motion", "blstm-mht"])
def test_streams_that_come_and_go_equal_their_solo_runs(name):
    streams, output = Streams(tracker=name), {"door": [], "till": []}
    schedule = {"door": [0, 1, 2, 3, 6, 7], "till": [2, 3, 4, 5, 6]}
    for n in range(8):
        shown = {key: painted(n + 30 * (key == "till")) for key in schedule if n in schedule[key]}
        frames, rows = ({key: each[at] for key, each in shown.items()} for at in (0, 1))
        for key, tracks in streams.update(frames, rows, time=n / 10).items():
            output[key].append(tracks)
    streams = pickle.loads(pickle.dumps(streams))
    for key, numbers in schedule.items():
        solo, (held, ended) = Tracker(tracker=name), streams.close(key)
        expected = [solo.update(*painted(n + 30 * (key == "till")), time=n / 10) for n in numbers]
        assert [*map(summary, output[key] + held)] == [*map(summary, expected + solo.flush())]
        assert ended.ids.tolist() == [1, 2] and key not in streams
    assert streams.update({"door": painted(0)[0]}, {"door": []}, time=0)["door"].frame == 1 - solo.delay


def test_streams_share_their_weights(monkeypatch):
    streams = Streams()
    streams.update({"yard": painted(0)[0]}, {"yard": []})  # The first frame loads the scorer.
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("weights were loaded again"))
    door, till = streams.open("door"), streams.open("till", frame_rate=5)
    assert door.pipeline.scorers is till.pipeline.scorers and door.detector is till.detector
    output = [
        streams.update({"door": painted(n)[0], "till": painted(n)[0]}, {"door": [], "till": []})
        for n in (0, 1)
    ]
    assert [each.time for each in output[1].values()] == pytest.approx([1 / 30, 1 / 5])


@pytest.mark.parametrize(
    ("rows", "second", "cause"),
    [([[1, 2, 3]], 1, "got shape"), ([], 0, "Times must rise"), (overlapping(), 1, "NMS")],
)
def test_one_streams_bad_input_leaves_all_as_they_were(rows, second, cause):
    streams, frames = Streams(tracker="motion"), {"door": None, "till": None}
    streams.update(frames, {"door": walking(0), "till": walking(0)})
    with pytest.raises(InputError, match=f"stream 'till': .*{cause}"):
        streams.update(frames, {"door": walking(1), "till": rows}, time={"door": 1, "till": second})
    output = streams.update(frames, {"door": walking(1), "till": walking(1)})
    assert summary(output["door"]) == summary(output["till"]) and output["door"].frame == 2


def test_streams_want_dicts_with_the_same_names():
    with pytest.raises(InputError, match="must be dicts"):
        Streams(tracker="motion").update([None], [[]])
    with pytest.raises(InputError, match="'dor' has no entry in frames"):
        Streams(tracker="motion").update({"door": None}, {"dor": []})


def peak_mebibytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({}, overlapping()),
        # These pass the filter, and are too many only for a gate that pairs all with all.
        ({"candidates": "OpenGate", "fill_gaps": 2}, separate(2100)),
        ({"candidates": "OpenGate", "assignment": "mht"}, separate(2100)),
    ],
)
def test_too_many_pairs_are_refused_quickly_and_the_tracker_goes_on(settings, rows):
    tracker = Tracker(tracker="motion", **settings)
    tracker.update(None, separate(2100))
    twin, start = deepcopy(tracker), time.process_time()

    def refused():
        with pytest.raises(InputError, match=r"4,000,000 pairs.*non-maximum suppression"):
            tracker.update(None, rows)

    assert peak_mebibytes(refused) < 300 and time.process_time() - start < 5
    ours, theirs = ([each.update(None, separate(3)), *each.flush()] for each in (tracker, twin))
    assert [*map(summary, ours)] == [*map(summary, theirs)] and ours[-1].frame == 2


def test_five_thousand_separate_objects_take_little_memory():
    tracker, output = Tracker(tracker="motion"), []
    frames = [separate(5000, shift=2 * n)[: 5000 - 100 * (n == 2)] for n in range(4)]
    assert peak_mebibytes(lambda: output.extend(tracker.update(None, rows) for rows in frames)) < 100
    assert output[-1].ids.tolist() == (output[-1].detection_index + 1).tolist() == list(range(1, 5001))
