"""Each frame's number and time. The clips' frames show their true numbers."""

import gc
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import number_in, packet_spans, picture, remux, wipe, write_clip
from hypothesis import given, settings
from hypothesis import strategies as st

from mottrack_plugin import InputError
from mottrack_plugin.formats.timeline import Arrival, Pace, Timeline
from mottrack_plugin.formats.video import Video

NTSC = Fraction(30000, 1001)


def read(path):
    video = Video.open(path)
    frames = list(video.frames())
    return video, [frame.number for frame in frames], np.array([frame.time for frame in frames]), frames


def span(first, last):
    return list(range(first, last + 1))


@pytest.mark.parametrize(
    ("suffix", "codec", "b_frames", "rate"),
    [
        *((suffix, "libx264", 3, NTSC) for suffix in ("mp4", "mov", "mkv", "avi", "ts", "flv")),
        ("h264", "libx264", 3, 5),
        ("hevc", "libx265", 3, 12),
        ("mjpeg", "mjpeg", 0, 25),
        ("avi", "mpeg4", 2, 24),
        ("ts", "mpeg2video", 2, 25),
        ("webm", "libvpx-vp9", 0, 60),
        ("gif", "gif", 0, 10),
    ],
)
def test_a_clean_clip_has_even_times_and_no_warning(suffix, codec, b_frames, rate, tmp_path, caplog):
    video, numbers, times, frames = read(write_clip(tmp_path / f"a.{suffix}", 60, rate, codec, b_frames))
    assert (video.frame_rate, video.length, video.image_size) == (pytest.approx(float(rate)), 60, (64, 48))
    assert numbers == [number_in(frame.image) for frame in frames] == span(1, 60)
    np.testing.assert_allclose(times, np.arange(60) / float(rate), atol=1e-9)
    assert not caplog.messages


def test_a_clock_stated_as_the_rate_is_not_believed(tmp_path, caplog):
    path = write_clip(tmp_path / "a.avi", 30, 25, clock=600)
    with av.open(str(path)) as file:
        assert file.streams.video[0].average_rate == 600
    video, numbers, _, _ = read(path)
    assert (video.frame_rate, video.length, numbers, caplog.messages) == (25, 30, span(1, 30), [])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "flv"])
def test_a_pause_is_not_lost_frames(suffix, tmp_path, caplog):
    stored = [n / 25 + 60 * (n >= 22) for n in range(40)]
    video, numbers, times, _ = read(write_clip(tmp_path / f"a.{suffix}", rate=25, times=stored))
    assert (video.frame_rate, video.length, numbers, caplog.messages) == (25, 40, span(1, 40), [])
    np.testing.assert_allclose(times, stored, atol=1e-9)


@pytest.mark.parametrize(("suffix", "b_frames"), [("mp4", 0), ("mkv", 3)])
def test_a_variable_rate_keeps_every_frame_and_its_time(suffix, b_frames, tmp_path, caplog):
    stored = 7 + np.cumsum(np.random.default_rng(0).integers(5, 400, 40)) / 1000
    _, numbers, times, _ = read(
        write_clip(tmp_path / f"a.{suffix}", b_frames=b_frames, times=stored, clock=1000)
    )
    assert (numbers, caplog.messages) == (span(1, 40), [])
    np.testing.assert_allclose(times, stored - stored[0], atol=1e-9)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp4", "libx264"), ("mp4", "libx265"), ("mkv", "libx264"), ("avi", "mjpeg"), ("ts", "libx264")],
)
@pytest.mark.parametrize(("first", "last"), [(21, 30), (61, 70)])
def test_frames_after_damage_keep_their_numbers(suffix, codec, first, last, tmp_path, caplog):
    video, numbers, times, frames = read(
        wipe(write_clip(tmp_path / f"a.{suffix}", 90, codec=codec), first, last)
    )
    assert numbers == [number_in(frame.image) for frame in frames] == span(1, first - 1) + span(last + 1, 90)
    assert (video.length, frames[first - 1].number - frames[first - 2].number - 1) == (90, 10)
    np.testing.assert_allclose(times, (np.array(numbers) - 1) / 30)
    (message,) = caplog.messages
    assert message.endswith(f"frames {first} to {last}")


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "flv"])
@pytest.mark.parametrize(("first", "last"), [(12, 27), (25, 34), (36, 36)])
def test_damage_among_b_frames_shifts_nothing(suffix, first, last, tmp_path, caplog):
    _, numbers, _, frames = read(wipe(write_clip(tmp_path / f"a.{suffix}", b_frames=3), first, last))
    assert numbers[-10:] == [number_in(frame.image) for frame in frames[-10:]] == span(51, 60)
    (message,) = caplog.messages
    assert f"60 frames, but only {len(frames)} decode" in message


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(("first", "last", "kept"), [(1, 10, span(11, 60)), (51, 60, span(1, 50))])
def test_damage_at_either_end(suffix, first, last, kept, tmp_path, caplog):
    assert read(wipe(write_clip(tmp_path / f"a.{suffix}"), first, last))[1] == kept
    (message,) = caplog.messages
    assert message.endswith(f"frames {first} to {last}")


def test_damage_and_a_pause_in_one_clip_are_told_apart(tmp_path):
    path = write_clip(tmp_path / "a.mp4", times=[n / 30 + 5 * (n >= 36) for n in range(60)])
    assert read(wipe(path, 21, 30))[1] == span(1, 20) + span(31, 60)


def test_damage_in_the_slow_part_of_a_variable_rate_counts_packets(tmp_path):
    path = write_clip(tmp_path / "a.mp4", times=[n / 30 if n < 30 else (n - 28) / 2 for n in range(60)])
    assert read(wipe(path, 41, 50))[1] == span(1, 40) + span(51, 60)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_file_cut_short_names_the_rest(suffix, tmp_path, caplog):
    path = write_clip(tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: packet_spans(path)[35][0] + 3])
    video, numbers, _, _ = read(path)
    assert (video.length, numbers) == (60, span(1, 35))
    (message,) = caplog.messages
    assert message.endswith("frames 36 to 60")


@pytest.mark.parametrize(
    ("suffix", "codec"), [("ts", "libx264"), ("m2ts", "libx264"), ("mpg", "mpeg2video"), ("wmv", "wmv2")]
)
def test_a_cut_is_told_though_the_file_states_no_length(suffix, codec, tmp_path, caplog):
    path = write_clip(tmp_path / f"a.{suffix}", rate=25, codec=codec)
    assert len(read(path)[1]) == 60 and not caplog.messages
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    numbers = read(path)[1]
    (message,) = caplog.messages
    assert f"cut short after frame {numbers[-1]}." in message


def test_an_flv_cut_between_packets_names_the_rest(tmp_path, caplog):
    path = write_clip(tmp_path / "a.flv", rate=25)
    path.write_bytes(path.read_bytes()[: packet_spans(path)[35][0]])
    assert read(path)[1] == span(1, 35)
    (message,) = caplog.messages
    assert message.endswith("frames 36 to 60")


@pytest.mark.parametrize("suffix", ["flv", "wmv"])
def test_sound_that_outlasts_the_picture_is_no_cut(suffix, tmp_path, caplog):
    with av.open(str(tmp_path / f"a.{suffix}"), "w") as file:
        video = file.add_stream("libx264", 25, width=64, height=48)
        sound = file.add_stream("aac", 44100, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 3 * 44100), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 44100, 0
        for frame in [*(av.VideoFrame.from_ndarray(picture(n), "bgr24") for n in range(25)), None]:
            file.mux(video.encode(frame))
        file.mux([*sound.encode(silence), *sound.encode()])
    assert read(tmp_path / f"a.{suffix}")[1] == span(1, 25) and not caplog.messages


def test_damage_in_a_bare_stream_is_said_to_be_uncountable(tmp_path, caplog):
    path = write_clip(tmp_path / "a.h264")
    spans, content = packet_spans(path), path.read_bytes()
    path.write_bytes(content[: spans[20][0] + 200] + content[spans[30][0] :])
    assert len(read(path)[1]) == 51
    (message,) = caplog.messages
    assert "damaged near frame 21" in message and "may be too low" in message


@pytest.mark.parametrize("b_frames", [0, 3])
def test_frames_hidden_by_a_trim_are_not_counted(b_frames, tmp_path, caplog):
    def start_at_frame_15(_, packet):
        shift = round(14 / 30 / packet.time_base)
        packet.pts, packet.dts = packet.pts - shift, packet.dts - shift

    whole = write_clip(tmp_path / "whole.mp4", b_frames=b_frames)
    video, numbers, times, frames = read(remux(whole, tmp_path / "a.mp4", start_at_frame_15))
    assert (video.length, video.image_size, numbers, caplog.messages) == (46, (64, 48), span(1, 46), [])
    assert (number_in(frames[0].image), times[0]) == (15, 0)
    assert [frame.number for frame in video.frames("val-half")] == span(25, 46)


def test_a_recording_that_starts_between_keyframes_starts_at_the_next(tmp_path, caplog):
    path = write_clip(tmp_path / "a.ts")
    path.write_bytes(path.read_bytes()[packet_spans(path)[4][0] :])
    video, numbers, _, frames = read(path)
    assert (video.length, numbers, number_in(frames[0].image), caplog.messages) == (50, span(1, 50), 11, [])


@pytest.mark.parametrize("starts", [(0, 0), (50, 3), (2**33 / 90_000 - 0.5, 2**33 / 90_000 + 0.5)])
def test_times_rise_evenly_where_the_clock_restarts_or_wraps(starts, tmp_path):
    parts = [
        write_clip(tmp_path / "part.ts", b_frames=2, times=[start + n / 30 for n in range(30)]).read_bytes()
        for start in starts
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    _, numbers, times, _ = read(tmp_path / "a.ts")
    assert numbers == span(1, 60)
    np.testing.assert_allclose(times, np.arange(60) / 30, atol=1e-9)


@pytest.mark.parametrize(
    "stored",
    [
        [0, 1, 1, 3, 4],
        [0, 0, 0, 0, 0],
        [5, 6, 900, 8, 9],
        [5, 6, 0, 8, 9],
        [None, 1, None, 3, 4],
        [4, 3, 2, 1, 0],
    ],
)
def test_bad_timestamps_give_way_to_the_rate(stored):
    timeline, times = Timeline(Pace(rate=1)), []
    for timestamp, following in zip(stored, [*stored[1:], None], strict=True):
        timeline.advance(Arrival(timestamp), following)
        times.append(timeline.time)
    assert (times, timeline.number) == ([0, 1, 2, 3, 4], 5)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.builds(Arrival, st.none() | st.floats(-50, 50), st.integers(0, 3), st.booleans(), st.booleans())
    ),
    st.builds(Pace, st.sampled_from([1, 29.97, 1000]), st.sampled_from([0, 0.001, 0.04]), st.booleans()),
)
def test_numbers_and_times_always_rise(arrivals, pace):
    timeline, last = Timeline(pace, starts_at_zero=True), (0, -1)
    for arrival, following in zip(arrivals, [*arrivals[1:], Arrival(None)], strict=False):
        missed = timeline.advance(arrival, following.timestamp)
        assert missed >= 0 and timeline.number == last[0] + missed + 1 and timeline.time > last[1]
        last = timeline.number, timeline.time


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_random_damage_gives_rising_frames_or_a_refusal(suffix, tmp_path):
    content = np.frombuffer(write_clip(tmp_path / f"a.{suffix}", 30, b_frames=2).read_bytes(), np.uint8)
    for seed in range(12):
        random, damaged = np.random.default_rng(seed), content.copy()
        damaged[random.integers(0, len(content), 30)] = random.integers(0, 256, 30)
        damaged.tofile(tmp_path / f"b.{suffix}")
        try:
            _, numbers, times, _ = read(tmp_path / f"b.{suffix}")
        except InputError as error:
            assert f"b.{suffix}" in str(error)
        else:
            assert (np.diff(numbers) > 0).all() and (np.diff(times) > 0).all()


def test_decoded_frames_are_freed_without_the_garbage_collector(tmp_path):
    video = Video.open(write_clip(tmp_path / "a.mp4", images=[picture(1)] * 30))
    gc.collect()
    gc.disable()
    try:
        assert sum(1 for _ in video) == 30
        assert sum(type(each) is av.VideoFrame for each in gc.get_objects()) < 5
    finally:
        gc.enable()
