"""Frame numbers, times and shapes on their way from the source to the results and the overlay."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from clips import number_in, picture, stored_times, wipe, write_clip
from helpers import mottrack, write_rows

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.apis.frame_loop import Feeding, tracked_frames
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.formats.sources import find_sources
from mottrack_plugin.formats.video import Video
from mottrack_plugin.structures import Tracks


def boxes_for(folder, frames):
    return write_rows(folder / "boxes.txt", [f"{n},-1,{5 + n / 4},30,50,16,0.9" for n in frames])


def track(source, frames, *options):
    out, boxes = source.parent / "out", boxes_for(source.parent, frames)
    assert (
        mottrack("track", source, "--tracker", "motion", "--detections", boxes, "--out", out, *options) == 0
    )
    return read_results(out / f"{source.stem}.txt"), out / f"{source.stem}.mp4"


def write_images(folder, numbers, pattern="{:06d}.png"):
    folder.mkdir()
    for number in numbers:
        cv2.imwrite(str(folder / pattern.format(number)), picture(number))
    return folder


class Spy:
    """Stands in for a tracker that needs frames. It finds one box, the whole frame, if given none."""

    needs_frames = uses_frames = True
    frame_rate, classes = 30, None

    def reset(self):
        self.shapes = []

    def prepare(self, frame, detections=None, births=None, **_):
        self.shapes.append(frame.shape[1::-1])
        boxes = np.array([[0, 0, *self.shapes[-1]]], float) if detections is None else detections[:, :4]
        self.boxes, ones = boxes, np.ones(len(boxes), int)
        return Tracks(len(self.shapes), ones, boxes, ones, ones)

    def name_classes(self, names):
        pass

    def track(self, prepared, is_detected):
        return prepared

    def flush(self):
        return []


@pytest.mark.parametrize("fill_gaps", [0, 3])
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_results_and_overlay_keep_their_places_after_damage(suffix, fill_gaps, tmp_path, caplog):
    clip = wipe(write_clip(tmp_path / f"a.{suffix}", images=[picture(1)] * 60), 21, 30)
    rows, overlay = track(clip, range(1, 61), "--video", "--fill-gaps", fill_gaps)
    assert rows.frames.tolist() == [*range(1, 21), *range(31, 61)] and set(rows.ids) == {1}
    np.testing.assert_allclose(rows.boxes[:, 0], 5 + rows.frames / 4, atol=1)
    np.testing.assert_allclose(stored_times(overlay), (rows.frames - 1) / 30)
    (message,) = caplog.messages
    assert message.endswith("frames 21 to 30")


def test_missing_frames_age_the_tracks(tmp_path):
    rate, kept = 2, [*range(1, 11), *range(51, 61)]
    for source in (
        wipe(write_clip(tmp_path / "a.mp4", rate=rate), 11, 50),
        write_images(tmp_path / "b", kept),
    ):
        rows, _ = track(source, kept, "--frame-rate", rate)
        assert rows.at(10).ids.tolist() == [1] and rows.at(60).ids.tolist() == [2]


def test_the_overlay_keeps_uneven_times_unless_a_rate_is_given(tmp_path):
    stored = np.cumsum([0, *[33] * 10, *[500] * 10, 4000, 7]) / 1000
    clip = write_clip(tmp_path / "a.mkv", b_frames=2, times=stored, clock=1000)
    _, overlay = track(clip, range(1, 24), "--video")
    np.testing.assert_allclose(stored_times(overlay), stored, atol=2e-5)
    assert [number_in(image) for image in Video.open(overlay)] == list(range(1, 24))
    track(clip, range(1, 24), "--video", "--frame-rate", 10)
    np.testing.assert_allclose(stored_times(overlay), np.arange(23) / 10)


def test_the_overlay_of_a_half_starts_at_once(tmp_path):
    _, overlay = track(write_clip(tmp_path / "a.ts", 20, 5), range(1, 21), "--video", "--split", "val-half")
    with av.open(str(overlay)) as file:
        assert (file.start_time, file.duration, file.streams.video[0].average_rate) == (0, 1_800_000, 5)


def test_boxes_past_the_end_of_a_video_with_pauses_are_reported(tmp_path, caplog):
    track(write_clip(tmp_path / "a.mp4", times=[n / 30 + (n > 9) for n in range(20)]), range(1, 31))
    (message,) = caplog.messages
    assert "boxes up to frame 30, but the video ends at frame 20" in message


@pytest.mark.parametrize(("aspect", "seen"), [(Fraction(2), (128, 48)), (Fraction(2, 3), (64, 72))])
def test_the_network_sees_the_true_shape_and_boxes_stay_in_stored_pixels(aspect, seen, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", 1, sample_aspect_ratio=aspect)
    for boxes, expected in ((None, [0, 0, 64, 48]), (boxes_for(tmp_path, [1]), [5.25, 30, 55.25, 46])):
        spy, (source,) = Spy(), find_sources(clip, boxes)
        ((_, tracks),) = tracked_frames(spy, source, source.read_detections(), Feeding())
        assert spy.shapes == [seen]
        np.testing.assert_allclose(tracks.boxes, [expected])
        np.testing.assert_allclose(spy.boxes, [expected * np.tile(np.divide(seen, (64, 48)), 2)])
    with av.open(str(track(clip, [1], "--video")[1])) as file:
        stream = file.streams.video[0]
        assert (stream.width, stream.height, stream.sample_aspect_ratio) == (64, 48, aspect)


def test_detections_without_images_are_tracked_or_named(tmp_path, caplog):
    kept = [*range(3, 21), *range(41, 61)]
    folder = write_images(tmp_path / "a", kept)
    rows, overlay = track(folder, range(1, 61), "--video")
    assert rows.frames.tolist() == list(range(1, 61)) and set(rows.ids) == {1}
    np.testing.assert_allclose(stored_times(overlay), (np.array(kept) - 3) / 30)
    (source,) = find_sources(folder, tmp_path / "boxes.txt")
    tracked = tracked_frames(Spy(), source, source.read_detections(), Feeding())
    assert [frame.number for frame, _ in tracked] == kept
    assert all("no images for frames 1 to 2, 21 to 40" in message for message in caplog.messages)
    assert ["left out" in message for message in caplog.messages] == [False, True]


def test_every_tenth_image_is_no_gap(tmp_path, caplog):
    numbers = range(10, 70, 10)
    rows, overlay = track(write_images(tmp_path / "a", numbers), numbers, "--video", "--frame-rate", 3)
    assert (rows.frames.tolist(), set(rows.ids), caplog.messages) == (list(numbers), {1}, [])
    np.testing.assert_allclose(stored_times(overlay), np.arange(6) / 3)


def test_a_gap_in_names_that_count_by_position_is_named(tmp_path, caplog):
    track(write_images(tmp_path / "a", [*range(10), *range(20, 30)], "frame_{}.png"), range(1, 21))
    (message,) = caplog.messages
    assert "skip from frame_9.png to frame_20.png" in message


def test_the_gap_is_named_too_if_the_missing_images_have_detections(tmp_path):
    folder = write_images(tmp_path / "a", [*range(1, 11), *range(21, 31)], "frame_{}.png")
    (source,) = find_sources(folder, boxes_for(tmp_path, range(1, 31)))
    with pytest.raises(InputError, match=r"skip from frame_10\.png to frame_21\.png"):
        source.read_detections()


def test_a_delayed_trackers_frames_come_out_before_a_bad_image_stops_it(tmp_path):
    (write_images(tmp_path / "a", range(1, 6)) / "000006.png").touch()
    (source,), numbers = find_sources(tmp_path / "a", boxes_for(tmp_path, range(1, 7))), []
    tracker = Tracker(tracker="motion", fill_gaps=3)
    with pytest.raises(InputError, match=r"000006\.png"):
        for frame, _ in tracked_frames(tracker, source, source.read_detections(), Feeding(keep_images=True)):
            numbers.append(frame.number)
    assert numbers == [1, 2, 3, 4, 5]
