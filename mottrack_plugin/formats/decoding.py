"""A video's frames, each with its true number and time."""

import logging
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

import av
import av.logging

from ..errors import InputError
from .demuxing import Demuxer, demuxing
from .frames import Frame, name_frames
from .pictures import Pictures
from .timeline import Arrival, PacketLedger, Timeline
from .video_survey import Survey

logger = logging.getLogger(__name__)


def decode_frames(path: Path, survey: Survey, wanted: range) -> Iterator[Frame]:
    """The ``wanted`` frames that decode. One warning at the end names those that do not."""
    with demuxing(path) as demuxer:
        has_b_frames = bool(demuxer.stream.codec_context.has_b_frames)
        ledger = PacketLedger(survey.pace.rate, has_b_frames, demuxer.is_broadcast)
        timeline = Timeline(survey.pace, starts_at_zero=demuxer.is_format("matroska"))
        pictures, uncounted_damage, is_cut = Pictures(demuxer.stream), None, False
        for current, following in pairwise(chain(_arrivals(demuxer, ledger), [None])):
            assert current is not None
            decoded, arrival = current
            missed = timeline.advance(arrival, following[1].timestamp if following else None)
            if (missed or arrival.is_damaged) and not demuxer.has_timestamps:
                uncounted_damage = uncounted_damage or timeline.number
            if timeline.number in wanted:
                image = pictures.image(decoded)
                yield Frame(timeline.number, timeline.time, image, pictures.pixel_aspect)
            elif timeline.number >= wanted.stop:
                break
        else:
            if timeline.number == 0:
                raise InputError(f"{path}: no frame of this video can be decoded")
            timeline.skip(
                survey.length - timeline.number if survey.is_promised else ledger.undecoded_at_end()
            )
            is_cut = demuxer.is_unfinished or (demuxer.is_broadcast and arrival.is_damaged)
    _warn_of_damage(path, timeline, uncounted_damage, is_cut)


def _arrivals(demuxer: Demuxer, ledger: PacketLedger) -> Iterator[tuple[av.VideoFrame, Arrival]]:
    for index, (packet, is_damaged) in enumerate(demuxer.packets()):
        if is_damaged:
            ledger.report_damage(by_demuxer=True)
        if not packet.is_discard:
            ledger.send(index, demuxer.timestamp(packet), packet.is_keyframe)
        # A frame inherits its packet's time. An index in its place is never absent or repeated.
        packet.pts = packet.dts = index
        yield from _decode(demuxer.stream, packet, ledger)
    if demuxer.ended_badly:
        ledger.report_damage(by_demuxer=True)
    yield from _decode(demuxer.stream, None, ledger)


def _decode(
    stream: av.VideoStream, packet: av.Packet | None, ledger: PacketLedger
) -> Iterator[tuple[av.VideoFrame, Arrival]]:
    errors, _ = av.logging.get_last_error()
    try:
        frames = stream.decode(packet)
    except av.FFmpegError:
        ledger.report_damage(failed=None if packet is None else packet.pts)
        return
    # A keyframe needs no earlier packet, and many cameras' keyframes draw harmless complaints.
    if packet is not None and not packet.is_keyframe and av.logging.get_last_error()[0] > errors:
        ledger.report_damage()
    for frame in frames:
        if frame.is_corrupt:
            ledger.report_damage()
        if (arrival := ledger.receive(frame.pts, bool(frame.key_frame))) is not None:
            yield frame, arrival


def _warn_of_damage(path: Path, timeline: Timeline, uncounted_damage: int | None, is_cut: bool) -> None:
    if uncounted_damage:
        logger.warning(
            "%s is damaged near frame %d. It has no timestamps to count lost frames by, "
            "so later frame numbers may be too low",
            path,
            uncounted_damage,
        )
    elif timeline.missing:
        logger.warning(
            "%s announces %d frames, but only %d decode. Missing, and so without results: %s",
            path,
            timeline.number,
            timeline.number - sum(map(len, timeline.missing)),
            name_frames(timeline.missing),
        )
    elif is_cut:
        logger.warning(
            "%s seems cut short after frame %d. The file does not say how many more it had",
            path,
            timeline.number,
        )
