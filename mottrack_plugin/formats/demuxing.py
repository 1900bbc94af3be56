"""A video file's packets, and where its container is damaged."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import av.logging
from av.container import InputContainer

from ..errors import InputError

_ATTACHED_PICTURE = 0x400  # AV_DISPOSITION_ATTACHED_PIC
_NO_TIMESTAMPS = 0x80  # AVFMT_NOTIMESTAMPS
_DISCONTINUOUS = 0x200  # AVFMT_TS_DISCONT
# FFmpeg reads about so many packets ahead while it opens a file, and reports their damage then.
_PROBED_PACKETS = 50
_MAX_READ_FAILURES = 100
# A transport stream is made of packets of one of these sizes.
_TS_PACKET_BYTES = (188, 192, 204)

Logs = list[tuple[int, str, str]]  # Level, sender and message.


@dataclass
class Demuxer:
    """One pass over a file's video stream. After it, ``ended_badly`` says whether the end was damaged.

    If the file ``states_duration``, ``others_end`` is then the time at which its other streams end.
    """

    container: InputContainer
    stream: av.VideoStream
    opened_badly: bool
    ended_badly: bool = False
    others_end: float = 0.0

    @property
    def has_timestamps(self) -> bool:
        """A bare stream has none, though FFmpeg may invent some."""
        return not self.container.format.flags & _NO_TIMESTAMPS

    @property
    def is_broadcast(self) -> bool:
        """Whether the format is made to be joined anywhere, also between keyframes."""
        return bool(self.container.format.flags & (_NO_TIMESTAMPS | _DISCONTINUOUS))

    @property
    def states_duration(self) -> bool:
        """Whether the header's duration, that of the longest stream, is the only sign of a cut."""
        return (self.is_format("flv") or self.is_format("asf")) and self.container.duration is not None

    @property
    def is_unfinished(self) -> bool:
        """Whether the file shows that it was cut short, though not by how much."""
        if self.is_format("mpegts") and (file_size := self.container.size):
            return all(file_size % size for size in _TS_PACKET_BYTES)
        # FFmpeg withholds an ASF's duration if the file is not as large as its header says.
        return self.is_format("asf") and self.container.duration is None

    @property
    def tick(self) -> float:
        return float(self.stream.time_base or 0)

    def is_format(self, name: str) -> bool:
        return name in self.container.format.name.split(",")

    def timestamp(self, packet: av.Packet) -> float | None:
        ticks = packet.dts if packet.pts is None or self.is_format("avi") else packet.pts
        return ticks * self.tick if ticks is not None and self.has_timestamps else None

    def packets(self) -> Iterator[tuple[av.Packet, bool]]:
        """Each packet in stored order, and whether damage was reported on the way to it."""
        count = failures = 0
        packets, is_reported = self._demux(), False
        while failures < _MAX_READ_FAILURES:
            try:
                with _listening() as logs:
                    packet = next(packets, None)
            except av.FFmpegError:
                packets, failures, is_reported = self._demux(), failures + 1, True
                continue
            except IndexError:
                packet = None  # PyAV's, after the last packet, if damage has made a new stream appear.
            is_reported |= _reports_damage(logs, self.container)
            if packet is None:
                break
            if packet.size:
                count += 1
                # FFmpeg reads the start of a broadcast format again, and any other only once.
                is_probed = self.opened_badly and count <= _PROBED_PACKETS and not self.is_broadcast
                self.ended_badly = is_probed or packet.is_corrupt
                yield packet, self.ended_badly or is_reported
                failures, is_reported = 0, False
        self.ended_badly |= is_reported

    def _demux(self) -> Iterator[av.Packet]:
        for packet in self.container.demux() if self.states_duration else self.container.demux(self.stream):
            if packet.stream.index == self.stream.index:
                yield packet
            elif packet.pts is not None and packet.time_base:
                end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                self.others_end = max(self.others_end, end)


@contextmanager
def demuxing(path: Path) -> Iterator[Demuxer]:
    # With "sortdts" FFmpeg follows an AVI's index, and so keeps count of the frames in a damaged stretch.
    options = {"fflags": "+sortdts"}
    try:
        with _listening() as logs:
            # FFmpeg would read a relative name with a colon as an address.
            container = av.open(str(path.absolute()), container_options=options, metadata_errors="ignore")
        with container:
            streams = [each for each in container.streams.video if not _is_cover(each)]
            # "tty" is how FFmpeg plays a text file.
            if not streams or container.format.name == "tty":
                raise InputError(f"{path}: not a video")
            if streams[0].codec_context is None:
                raise InputError(f"{path}: not a readable video (PyAV has no decoder for its codec)")
            yield Demuxer(container, streams[0], _reports_damage(logs, container))
    except av.FFmpegError as error:
        lacks_index = any("moov atom not found" in message for _, _, message in logs)
        cause = "it lacks an MP4's index, as after an unfinished recording" if lacks_index else error.strerror
        raise InputError(f"{path}: not a readable video ({cause})") from error


def _is_cover(stream: av.VideoStream) -> bool:
    return bool(stream.disposition.value & _ATTACHED_PICTURE)


@contextmanager
def _listening() -> Iterator[Logs]:
    """Collect what FFmpeg logs on this thread. It reports much damage in no other way."""
    level, skips_repeated = av.logging.get_level(), av.logging.get_skip_repeated()
    av.logging.set_level(av.logging.WARNING)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as logs:
            yield logs
    finally:
        # Without a level PyAV would not count the decoder's errors. At this one it does, and prints nothing.
        # Older torchvision sets ERROR as it is imported.
        av.logging.set_level(av.logging.PANIC if level in (None, av.logging.ERROR) else level)
        av.logging.set_skip_repeated(skips_repeated)


def _reports_damage(logs: Logs, container: InputContainer) -> bool:
    return any(
        sender == container.format.name and (level <= av.logging.ERROR or "corrupt" in message)
        for level, sender, message in logs
    )
