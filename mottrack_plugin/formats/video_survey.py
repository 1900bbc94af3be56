"""A video's rate, length and size, found without decoding all of it."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile

import av
import numpy as np

from .demuxing import Demuxer
from .pictures import Pictures
from .sequence import DEFAULT_FRAME_RATE
from .timeline import Pace

# An interval keeps to a rate if it is off by no more than this share, or than the container's rounding.
_JITTER = 0.1
# The shares of intervals that must keep to a stated rate for it to be believed, and to be called steady.
_BELIEVED_SHARE, _STEADY_SHARE = 0.25, 0.75
# Damage may be reported so many packets before or after the gap that it leaves.
_DAMAGE_REACH = 8
# A header may overstate the duration by so many seconds, as it counts a last packet of sound, or a delay.
_DURATION_SLACK = 0.5


@dataclass(frozen=True)
class Survey:
    """What a video's header and packets say.

    Attributes:
        length: The last frame's number.
        max_length: The same, should the decoder find that every pause is lost frames.
        is_promised: The file itself states ``length``, so frames up to there are missing if absent.
        image_size: The width and height of the upright frames, unless they change.
    """

    pace: Pace
    length: int
    max_length: int
    is_promised: bool
    image_size: tuple[int, int] | None


@dataclass
class _Scan:
    timestamps: list[float] = field(default_factory=list)  # Of the shown packets; NaN where there is none.
    is_damaged: list[bool] = field(default_factory=list)
    hidden: int = 0
    first_keyframe: int | None = None  # Its place among those packets.
    end: float = 0.0
    keyframes: list[av.Packet] = field(default_factory=list)


def survey(demuxer: Demuxer) -> Survey:
    stream = demuxer.stream
    rate = float(stream.guessed_rate or stream.average_rate or DEFAULT_FRAME_RATE)
    seconds = (stream.duration or 0) * demuxer.tick
    # An MP4's index lists every frame. If its duration agrees, there is no trim and no pause to look for.
    if demuxer.is_format("mp4") and stream.frames and abs(seconds * rate - stream.frames) < 0.5:
        first = [packet for packet, _ in islice(demuxer.packets(), 1)]
        return Survey(Pace(rate, demuxer.tick), stream.frames, stream.frames, True, _size(stream, first))

    scan = _scan(demuxer)
    timestamps = np.array(scan.timestamps)
    order = np.argsort(timestamps, kind="stable")
    intervals = np.diff(timestamps[order])
    pace = _pace([rate, float(stream.average_rate or rate)], demuxer.tick, intervals[intervals > 0])
    gaps = np.nan_to_num(np.round(intervals * pace.rate) - 1).clip(0)
    reports = np.convolve([*scan.is_damaged, demuxer.ended_badly], np.ones(2 * _DAMAGE_REACH + 1))
    is_lost = reports[_DAMAGE_REACH:][order[1:]] > 0
    length = len(timestamps) + (cut_off := _cut_off(demuxer, scan, pace.rate))
    if demuxer.is_format("matroska") and any(scan.is_damaged[:1]):
        length += pace.frames_before(timestamps.min())
    return Survey(
        pace,
        length + int(gaps[is_lost].sum()) * pace.is_steady - _unplayable_start(scan, demuxer.is_broadcast),
        length + int(gaps.sum()),
        cut_off > 0,
        _size(stream, scan.keyframes),
    )


def _scan(demuxer: Demuxer) -> _Scan:
    scan, keyframe_count = _Scan(), 0
    for packet, is_damaged in demuxer.packets():
        if packet.is_keyframe:
            # The first, second, fourth and so on, and the last: enough to notice a change of size.
            scan.keyframes[keyframe_count.bit_length() :] = [packet]
            keyframe_count += 1
        timestamp = demuxer.timestamp(packet)
        if packet.is_discard:
            scan.hidden += 1
        else:
            if packet.is_keyframe and keyframe_count == 1:
                scan.first_keyframe = len(scan.timestamps)
            scan.timestamps.append(np.nan if timestamp is None else timestamp)
            scan.is_damaged.append(is_damaged)
        scan.end = max(scan.end, (timestamp or 0) + (packet.duration or 0) * demuxer.tick)
    return scan


def _unplayable_start(scan: _Scan, may_start_late: bool) -> int:
    """How many packets at the start need frames from before the file began. A player skips them."""
    first = scan.first_keyframe
    if first is None or (first and not may_start_late):
        return 0
    following = scan.timestamps[first + 1 :]
    return first + len(list(takewhile(lambda timestamp: timestamp < scan.timestamps[first], following)))


def _pace(stated_rates: list[float], tick: float, intervals: np.ndarray) -> Pace:
    """The first of the stated rates that the intervals bear out, or else their median's."""
    if not len(intervals):
        return Pace(stated_rates[0], tick)
    for rate in (*stated_rates, 1 / float(np.median(intervals))):
        share = np.mean(np.abs(intervals - 1 / rate) <= max(_JITTER / rate, Pace(rate, tick).rounding))
        if share >= _BELIEVED_SHARE:
            break
    return Pace(rate, tick, bool(share >= _STEADY_SHARE))


def _cut_off(demuxer: Demuxer, scan: _Scan, rate: float) -> int:
    """How many frames the header promises after the last packet."""
    stream = demuxer.stream
    unread = stream.frames - len(scan.timestamps) - scan.hidden
    if demuxer.is_format("avi"):
        end = stream.frames * demuxer.tick  # An AVI counts ticks, with or without a frame.
    elif stream.frames and stream.duration:
        end = ((stream.start_time or 0) + stream.duration) * demuxer.tick
    elif demuxer.states_duration and not demuxer.ended_badly:
        end = (demuxer.container.duration or 0) / av.time_base
        if end - max(scan.end, demuxer.others_end) <= max(_DURATION_SLACK, 2 / rate):
            return 0
    elif demuxer.ended_badly and "DURATION" in stream.metadata:
        end = _seconds(stream.metadata["DURATION"])
    else:
        # The whole file's duration may be that of a longer sound track, so alone it proves nothing.
        end = (demuxer.container.duration or 0) / av.time_base * demuxer.ended_badly
    count = round((end - max(scan.end, np.nanmax([0, *scan.timestamps]) + 1 / rate)) * rate)
    return max(min(count, unread) if stream.frames else count, 0) if demuxer.has_timestamps else 0


def _seconds(clock: str) -> float:
    """Matroska's ``HH:MM:SS.nnn``, or 0 for anything else."""
    with suppress(ValueError):
        hours, minutes, seconds = map(float, clock.split(":"))
        return 3600 * hours + 60 * minutes + seconds
    return 0


def _size(stream: av.VideoStream, keyframes: list[av.Packet]) -> tuple[int, int] | None:
    pictures, sizes = Pictures(stream), set()
    for packet in (*keyframes, None):
        with suppress(av.FFmpegError):
            if packet is not None and packet.is_discard:
                packet = _shown_copy(packet)
            sizes |= {pictures.size(frame) for frame in stream.decode(packet)}
    return sizes.pop() if len(sizes) == 1 else None


def _shown_copy(packet: av.Packet) -> av.Packet:
    """The decoder gives no frame for a packet that a trim hides."""
    copy = av.Packet(bytes(packet))
    copy.stream = packet.stream
    return copy
