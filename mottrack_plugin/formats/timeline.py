"""The true number and time of each decoded frame, whatever the container says. No video library is needed."""

from dataclasses import dataclass, field

from .mot_text import MAX_FRAMES

# Matroska rounds times to this, and they stay rounded when they are copied to another container.
_MILLISECOND = 1e-3
_FLOAT_ERROR = 1e-6
# As a share of a frame. It stays under half, also where the clock ticks only once a frame.
_MAX_ROUNDING = 0.4
# H.264 and HEVC store a frame at most so many places from where it is shown.
_MAX_REORDERING = 16
# A report of damage covers so many of the next frames; more where B-frames spread and delay the gap.
_REACH, _REACH_WITH_B_FRAMES = 3, 8


@dataclass(frozen=True)
class Pace:
    """Frames a second, the ``tick`` of the container's clock, and whether most frames keep to that rate."""

    rate: float
    tick: float = 0.0
    is_steady: bool = True

    @property
    def rounding(self) -> float:
        """How far a stored time may lie from the true one, in seconds."""
        return min(max(self.tick, _MILLISECOND) + _FLOAT_ERROR, _MAX_ROUNDING / self.rate)

    def frames_before(self, time: float) -> int:
        return int((time + self.rounding) * self.rate) if time > 0 else 0


@dataclass(frozen=True)
class Arrival:
    """What is known of a frame as it leaves the decoder.

    Attributes:
        timestamp: Its stored time in seconds, if any.
        undecoded: How many packets that belong just before it gave no frame.
        is_damaged: The demuxer or the decoder has just reported damage.
        lacks_packets: The demuxer has.
    """

    timestamp: float | None
    undecoded: int = 0
    is_damaged: bool = False
    lacks_packets: bool = False


@dataclass
class _Sent:
    timestamp: float | None
    is_keyframe: bool
    has_failed: bool = False


class PacketLedger:
    """Keeps the packets that went into the decoder, by index, to tell which never came out."""

    def __init__(self, rate: float, has_b_frames: bool, may_start_late: bool) -> None:
        self._may_start_late = may_start_late
        self._written_off: set[int] = set()
        self._reordering_seconds = _MAX_REORDERING / rate
        self._has_b_frames = has_b_frames
        self._pending: dict[int, _Sent] = {}
        self._last_sent: float | None = None
        self._last_shown: float | None = None
        # Only B-frames with times of their own step back. AVI has none: it stamps packets in stored order.
        self._has_display_times = False
        self._count = self._damaged_until = self._lacking_until = 0

    def send(self, index: int, timestamp: float | None, is_keyframe: bool) -> None:
        if timestamp is not None and self._last_sent is not None and self._has_b_frames:
            self._has_display_times |= 0 < self._last_sent - timestamp < self._reordering_seconds
        self._last_sent = timestamp
        self._pending[index] = _Sent(timestamp, is_keyframe)

    def report_damage(self, by_demuxer: bool = False, failed: int | None = None) -> None:
        """``failed`` is the index of a packet that the decoder refused."""
        self._damaged_until = self._count + (_REACH_WITH_B_FRAMES if self._has_b_frames else _REACH)
        if by_demuxer:
            self._lacking_until = self._damaged_until
        if failed in self._pending:
            self._pending[failed].has_failed = True

    def receive(self, index: int | None, is_keyframe: bool) -> Arrival | None:
        """Packet ``index`` gave a frame. It is ``None`` if it comes after it was counted as lost."""
        if index in self._written_off:
            return None
        timestamp, passed = None, {}
        if index in self._pending:
            passed = {each: self._pending.pop(each) for each in self._overtaken_by(index, is_keyframe)}
            if not self._has_display_times:
                self._shift_times(index)
            timestamp = self._last_shown = self._pending.pop(index).timestamp
        # A recording may start between keyframes, but a keyframe that gives no frame is damaged.
        is_damaged = self._count < self._damaged_until and not (self._count == 0 and self._may_start_late)
        is_damaged |= any(each.is_keyframe for each in passed.values())
        if is_damaged:
            self._written_off.update(passed)
        self._count += 1
        return Arrival(timestamp, len(passed), is_damaged, self._count <= self._lacking_until)

    def undecoded_at_end(self) -> int:
        return len(self._pending) if self._count < self._damaged_until else 0

    def _overtaken_by(self, index: int, is_keyframe: bool) -> list[int]:
        """The pending packets whose frames would have been shown before that of packet ``index``."""
        own, shown = self._pending[index].timestamp, self._last_shown

        def is_overtaken(other: int, sent: _Sent) -> bool:
            if other < index and (is_keyframe or not self._has_b_frames):
                return True
            if not self._has_display_times or own is None or sent.timestamp is None:
                return other < index and sent.has_failed
            return (shown is None or shown < sent.timestamp) and sent.timestamp < own

        return [other for other, sent in self._pending.items() if is_overtaken(other, sent)]

    def _shift_times(self, index: int) -> None:
        """Give packet ``index`` the oldest time; the packets before it, shown later, move up by one."""
        own = self._pending[index]
        for other in reversed([each for each in self._pending if each < index]):
            sent = self._pending[other]
            own.timestamp, sent.timestamp = sent.timestamp, own.timestamp


@dataclass
class Timeline:
    """Numbers and times the frames of one video, in the order in which they are shown.

    A gap in time is lost frames if damage was reported there, and otherwise a pause.
    """

    pace: Pace
    starts_at_zero: bool = False
    number: int = 0
    time: float = 0.0
    missing: list[range] = field(default_factory=list)
    _offset: float | None = None  # From stored times to ours. It changes where they jump back.
    _grid: float = 0.0  # The time from which frames have come evenly.
    _interval: float = 0.0

    def advance(self, arrival: Arrival, next_timestamp: float | None) -> int:
        """Move ``number`` and ``time`` on to this frame, and return how many are missing before it."""
        period = 1 / self.pace.rate
        stored = self._stored_time(arrival.timestamp, next_timestamp)
        missed = self._count_missed(arrival, None if stored is None else stored - self.time)
        missed = missed if self.number + missed < MAX_FRAMES else arrival.undecoded
        time = self.time + (missed + bool(self.number)) * period if stored is None else stored
        if stored is None and arrival.timestamp is not None and not self._resumes(next_timestamp, time):
            self._offset = time - arrival.timestamp
        time = self._without_rounding(time)
        self.skip(missed)
        self.number, self._interval, self.time = self.number + 1, (time - self.time) / (missed + 1), time
        return missed

    def skip(self, count: int) -> None:
        """The next ``count`` frames are missing."""
        if count > 0:
            self.missing.append(range(self.number + 1, self.number + count + 1))
            self.number += count

    def _stored_time(self, timestamp: float | None, next_timestamp: float | None) -> float | None:
        """The frame's own time, unless it fails to rise or leaps past the next frame's."""
        if timestamp is None or self._offset is None:
            return None
        if (
            next_timestamp is not None
            and next_timestamp < timestamp
            and self._resumes(next_timestamp, self.time)
        ):
            return None
        return timestamp + self._offset if self._resumes(timestamp, self.time) else None

    def _resumes(self, timestamp: float | None, after: float) -> bool:
        if timestamp is None or self._offset is None:
            return False
        return timestamp + self._offset > after + self.pace.rounding

    def _count_missed(self, arrival: Arrival, gap: float | None) -> int:
        if self.number == 0 and self.starts_at_zero and arrival.lacks_packets:
            return self.pace.frames_before(arrival.timestamp or 0)
        if gap is None:
            # A lone packet without a frame may be the second field of an interlaced one.
            return arrival.undecoded if arrival.is_damaged or (self.number and arrival.undecoded > 1) else 0
        room = max(round(gap * self.pace.rate) - 1, 0)
        if not arrival.is_damaged:
            # Some packets are no frames, such as second fields. They leave no gap.
            return min(arrival.undecoded, room)
        if self.pace.is_steady:
            return room
        absent = round(gap / self._interval) - 1 if arrival.lacks_packets and self._interval else 0
        return max(arrival.undecoded, absent)

    def _without_rounding(self, time: float) -> float:
        """The nearest time of an even rate, if only the container's rounding can explain the difference."""
        even = self._grid + round((time - self._grid) * self.pace.rate) / self.pace.rate
        if self.pace.is_steady and abs(even - time) <= self.pace.rounding and even > self.time:
            return even
        self._grid = time
        return time
