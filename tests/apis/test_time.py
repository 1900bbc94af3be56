"""``time=``, ``predict`` and ``stream``."""

from copy import deepcopy
from datetime import datetime
from itertools import product

import cv2
import numpy as np
import pytest
from clips import number_in, write_clip
from helpers import painted, person, summary, texture, walking, write_rows, write_sequence

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.apis.replay import score_tracks
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.formats.sources import find_sources

CASCADE = dict(type="CascadeTracker", embedding_weight=0, overlap_weight=1, first_limit=0.7)
ON_BOXES = pytest.mark.parametrize("name", ["motion", CASCADE])


def runner(time):
    """150 pixels a second."""
    return [[*person(150 * time), 0.9]]


@pytest.mark.parametrize("name", ["motion", "fusion", "blstm", "blstm-mht", CASCADE])
def test_times_a_tenth_apart_equal_ten_frames_a_second(name):
    fresh = Tracker(tracker=name)

    def run(frame_rate, time_of):
        tracker, output = deepcopy(fresh), []
        tracker.frame_rate = frame_rate
        tracker.reset()
        for n in range(22):
            image, rows = painted(n)
            # The second walker is away for just as long as a track of the papers' trackers may be.
            output.append(tracker.update(image, rows[: 1 if 8 <= n < 18 else 2], time=time_of(n)))
        return output + tracker.flush()

    expected = run(10, lambda n: None)
    assert expected[-1].ids.tolist() == [1, 2]
    for start in (0, 1_800_000_000):
        for ours, theirs in zip(run(30, lambda n, start=start: start + n / 10), expected, strict=True):
            assert ours.ids.tolist() == theirs.ids.tolist()
            np.testing.assert_allclose(ours.boxes, theirs.boxes, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "pattern"), [*product(["motion", CASCADE], ["jitter", "drops"]), ("motion", "bursts")]
)
def test_uneven_times_keep_the_id_and_the_speed(name, pattern):
    random, tracker = np.random.default_rng(0), Tracker(tracker=name)
    taken = np.cumsum(random.geometric(1 / 3, 60).clip(max=6) if pattern == "drops" else np.ones(60)) / 30
    stamps = taken + random.uniform(-0.01, 0.01, 60) * (pattern == "jitter")
    if pattern == "bursts":
        # A network camera's frames, stamped as they arrive: three at a time, a millisecond apart.
        stamps = taken[2::3].repeat(3) + np.tile([0, 1e-3, 2e-3], 20)
    ids = [tracker.update(None, runner(t), time=s).ids.tolist() for t, s in zip(taken, stamps, strict=True)]
    assert ids == [[1]] * 60
    ahead = tracker.predict(time=stamps[-1] + 0.2).boxes
    np.testing.assert_allclose(ahead, [person(150 * (taken[-1] + 0.2))], atol=10)


@ON_BOXES
@pytest.mark.parametrize(("pause", "expected"), [(0.9, 1), (1.2, 2), (86_400, 2)])
def test_a_pause_ages_the_tracks(name, pause, expected):
    tracker, times = Tracker(tracker=name, max_lost_seconds=1), np.arange(20) / 30
    times[10:] += pause
    output = [tracker.update(None, runner(0), time=time) for time in times]
    assert output[-1].ids.tolist() == [expected] and len(output[10].ended) == expected - 1


@pytest.mark.parametrize("time", [5, 4.9, np.float32(5), np.nan, np.inf, "6", True, datetime(2030, 1, 1)])
def test_a_bad_time_is_refused_and_changes_nothing(time):
    tracker = Tracker(tracker="motion")
    tracker.update(None, walking(0), time=np.int64(5))
    twin = deepcopy(tracker)
    for call in (lambda: tracker.update(None, walking(9), time=time), lambda: tracker.predict(time=time)):
        with pytest.raises(InputError, match=r"Times must rise|a number of seconds"):
            call()
    assert summary(tracker.update(None, walking(1))) == summary(twin.update(None, walking(1)))
    assert tracker.predict().time == pytest.approx(5 + 2 / 30)
    tracker.reset()
    assert tracker.update(None, [], time=1).time == 1


@ON_BOXES
@pytest.mark.parametrize("settings", [{}, {"assignment": "mht"}, {"fill_gaps": 2}])
def test_a_detector_on_every_third_frame(name, settings):
    tracker = Tracker(tracker=name, **settings)
    output = [tracker.predict() if n % 3 else tracker.update(None, runner(n / 30)) for n in range(30)]
    output = (output + tracker.flush())[tracker.delay :]
    assert [each.detection_index.tolist() for each in output] == [[0], [-1], [-1]] * 10
    assert {tuple(each.ids) for each in output} == {(1,)}
    for tracks in output[21:]:
        np.testing.assert_allclose(tracks.boxes, [person(150 * tracks.time)], atol=2)


@ON_BOXES
def test_predictions_do_not_change_the_detected_frames(name):
    plain, busy = Tracker(tracker=name), Tracker(tracker=name)
    for n in range(10):
        expected = plain.update(None, walking(n), time=n / 10)
        assert summary(busy.update(None, walking(n), time=n / 10))[1:] == summary(expected)[1:]
        busy.predict(time=n / 10 + 0.05)


def test_predictions_start_with_nothing_and_end_with_the_tracks_time():
    tracker = Tracker(tracker="motion", frame_rate=10, max_lost_seconds=1)
    assert summary(tracker.predict()) == (1, [], [], [], [], [])
    for n in range(5):
        tracker.update(None, walking(n))
    output = [tracker.predict() for _ in range(300)]
    assert [len(each) for each in output] == [2] * 10 + [0] * 290
    assert [len(each.ended) for each in output] == [0] * 10 + [2] + [0] * 289


def test_a_prediction_that_left_the_image_is_not_reported():
    tracker = Tracker(tracker="motion", image_size=(200, 300))
    for n in range(30):
        tracker.update(None, runner(n / 30))
    assert [len(tracker.predict(time=time)) for time in (1.2, 1.5)] == [1, 0]


@pytest.mark.parametrize("settings", [{}, {"assignment": "mht"}])
def test_predictions_follow_the_camera(settings):
    tracker, scene, output = Tracker(tracker="motion", **settings), texture(0), []
    lefts = [0] * 5 + [20, 40, 60, 60]
    for n, left in enumerate(lefts):
        image, rows = scene[:360, left : left + 640], [[300 - left, 100, 310 - left, 125, 0.9]]
        output.append(tracker.predict(image) if n in (5, 6) else tracker.update(image, rows))
    output = (output + tracker.flush())[tracker.delay :]
    assert [each.ids.tolist() for each in output] == [[1]] * 9
    np.testing.assert_allclose([each.boxes[0, 0] for each in output], 300 - np.array(lefts), atol=0.5)


@pytest.mark.parametrize("settings", [{}, {"assignment": "mht", "fill_gaps": 2}])
def test_stream_yields_each_image_with_its_tracks_at_its_own_time(settings, tmp_path):
    times = np.cumsum([0, *[33] * 10, *[100] * 9]) / 1000
    clip = write_clip(tmp_path / "a.mkv", times=times, clock=1000)
    boxes = write_rows(tmp_path / "boxes.txt", [f"{n},-1,5,5,50,40,0.9" for n in range(1, 21)])
    tracker = Tracker(tracker="motion", frame_rate=7, **settings)
    for path in (clip, str(clip)):
        images, output = zip(*tracker.stream(path, boxes), strict=True)
        assert [*map(number_in, images)] == [each.frame for each in output] == list(range(1, 21))
        np.testing.assert_allclose([each.time for each in output], times)
        assert [each.ended.ids.tolist() for each in output] == [[]] * 19 + [[1]]
    assert tracker.frame_rate == 7
    with pytest.raises(InputError, match=r"nothing\.mp4"):
        tracker.stream(tmp_path / "nothing.mp4")


def test_dropping_two_frames_in_three_at_random_costs_no_more_than_evenly(tmp_path):
    random, length = np.random.default_rng(0), 300
    starts, speeds = random.uniform(0, 1800, 25), random.choice([-1, 1], 25) * random.uniform(4, 12, 25)
    tops = random.uniform(0, 400, 25)

    def hota(name, numbers, has_times):
        tracker, output, truth = Tracker(tracker="motion", frame_rate=10), {}, []
        for frame, number in enumerate(numbers, 1):
            boxes = np.array([*map(person, 4000 + starts + speeds * number, tops)])
            truth += [f"{frame},{n},{x},{y},40,100,1,1,1" for n, (x, y) in enumerate(boxes[:, :2], 1)]
            rows = np.c_[boxes + random.normal(0, 1, boxes.shape), np.full(25, 0.9)]
            output[frame] = tracker.update(None, rows, time=number / 30 if has_times else None)
        folder = write_sequence(tmp_path / name, truth, len(numbers), (10_000, 600), images=False)
        return score_tracks([(read_sequence(folder), output)])["combined"]["HOTA"]

    uneven = np.sort(random.choice(length, length // 3, replace=False))
    even = hota("even", range(0, length, 3), True)
    assert hota("uneven", uneven, True) > even - 3 > 85
    assert hota("timeless", uneven, False) < even - 20


def test_real_footage_with_two_frames_in_three_dropped(real_data, tmp_path):
    footage = real_data / "MOT17/train/MOT17-09-SDP"
    sequence = read_sequence(footage)
    (source,) = find_sources(footage, real_data / "detections/yolox_x")
    found = source.read_detections()
    truth = [line.split(",", 1) for line in (footage / "gt/gt.txt").read_text().split()]

    def hota(name, numbers):
        """Only these frames are tracked and scored, as frames 1, 2, 3 of a new sequence."""
        tracker, output = Tracker(tracker="motion"), {}
        frame_of = {number: frame for frame, number in enumerate(numbers, 1)}
        for number, frame in frame_of.items():
            rows = found.at(number)
            output[frame] = tracker.update(None, np.c_[rows.boxes, rows.scores], time=number / 30)
        kept = [f"{frame_of[int(number)]},{rest}" for number, rest in truth if int(number) in frame_of]
        folder = write_sequence(
            tmp_path / name / sequence.name, kept, len(numbers), (1920, 1080), images=False
        )
        return score_tracks([(read_sequence(folder), output)])["combined"]["HOTA"]

    numbers = np.arange(1, sequence.length + 1)
    even = [hota(f"even-{first}", numbers[first::3]) for first in range(3)]
    uneven = [
        hota(f"uneven-{seed}", np.sort(np.random.default_rng(seed).permutation(numbers)[::3]))
        for seed in range(5)
    ]
    assert np.mean(uneven) > np.mean(even) - 3


@pytest.mark.parametrize("config", ["motion", dict(type="CascadeTracker", embedding_weight=0)])
def test_frames_that_are_stamped_as_they_arrive_in_bursts(config):
    tracker = Tracker(tracker=config)
    for frame in range(90):
        tracks = tracker.update(None, [[*person(frame), 0.9]], time=frame // 3 / 10 + frame % 3 / 1000)
    assert tracks.ids.tolist() == [1]


def test_a_late_frame_may_show_more_parallax(monkeypatch):
    limits, estimate = [], cv2.estimateAffinePartial2D

    def spy(*points, ransacReprojThreshold):
        limits.append(ransacReprojThreshold)
        return estimate(*points, ransacReprojThreshold=ransacReprojThreshold)

    monkeypatch.setattr(cv2, "estimateAffinePartial2D", spy)
    image = cv2.resize(np.random.default_rng(0).integers(0, 255, (45, 80, 3), dtype=np.uint8), (640, 360))
    tracker = Tracker(tracker="motion")
    for time in (0, 0.1, 0.2, 0.3, 0.8):
        tracker.update(image, [], time=time)
    # The last interval is 0.5 s, and the mean of all four is 0.2 s.
    assert limits == [1, 1, 1, 2.5]
