"""A video with its tracks drawn on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..association.records import Tracks
from ..formats.background import writing_behind
from ..formats.frames import Frame
from ..formats.video import writing_video
from .overlay import Overlay


@contextmanager
def writing_overlay(path: Path, frame_rate: float) -> Iterator[Callable[[Frame, Tracks], None]]:
    """Yield ``draw(frame, tracks)``, to be called for each frame in order."""
    overlay = Overlay()
    with writing_video(path, frame_rate) as write_now, writing_behind(write_now) as write:

        def draw(frame: Frame, tracks: Tracks) -> None:
            assert frame.image is not None
            write(overlay.draw(frame.image, tracks))

        yield draw
