"""A video with its tracks drawn on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..formats.background import writing_behind
from ..formats.frames import Frame
from ..formats.video import writing_video
from ..structures import Tracks
from .overlay import Overlay


@contextmanager
def writing_overlay(path: Path, frame_rate: float) -> Iterator[Callable[[Frame, Tracks], None]]:
    """Yield ``draw(frame, tracks)``, to be called for each frame in order. The frames keep their times."""
    overlay = Overlay()
    with writing_video(path, frame_rate) as write_image:

        def write_now(frame: Frame) -> None:
            write_image(frame.image, frame.time, frame.pixel_aspect)

        def draw(frame: Frame, tracks: Tracks) -> None:
            # A frame that was tracked without its image is left out, and the one before it stays on screen.
            if frame.image is not None:
                write(replace(frame, image=overlay.draw(frame.image, tracks)))

        with writing_behind(write_now) as write:
            yield draw
