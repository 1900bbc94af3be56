"""Video files in and out. PyAV is imported only once a file is opened."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .atomic import replacing
from .frames import Frame
from .mot_text import MAX_FRAMES
from .sequence import split_frames

if TYPE_CHECKING:
    from .video_survey import Survey


@dataclass(frozen=True)
class Video:
    """A video file. Iterating over it gives the images of the frames that decode."""

    path: Path
    survey: "Survey"

    @classmethod
    def open(cls, path: Path) -> "Video":
        from .demuxing import demuxing
        from .video_survey import survey

        with demuxing(path) as demuxer:
            return cls(path, survey(demuxer))

    @property
    def frame_rate(self) -> float:
        return self.survey.pace.rate

    @property
    def length(self) -> int:
        """The last frame's number. Missing frames count, and frames that a trim hides do not."""
        return self.survey.length

    @property
    def image_size(self) -> tuple[int, int] | None:
        """The width and height of the upright frames, unless they are seen to change."""
        return self.survey.image_size

    def frames(self, split: str = "all") -> Iterator[Frame]:
        """The frames that decode, as a player shows them. One warning names those that are missing."""
        from .decoding import decode_frames

        wanted = split_frames(split, self.length)
        # Only decoding settles where the video ends.
        stop = wanted.stop if split == "train-half" else MAX_FRAMES + 1
        return decode_frames(self.path, self.survey, range(wanted.start, stop))

    def __iter__(self) -> Iterator[np.ndarray]:
        return (frame.image for frame in self.frames() if frame.image is not None)


@contextmanager
def writing_video(path: Path, frame_rate: float) -> Iterator[Callable[..., None]]:
    """Yield ``write(bgr_image, time=None, pixel_aspect=1)`` for an H.264 mp4 that browsers play.

    That format has even sides only, so an odd side gains one pixel at the right or the bottom.
    """
    import av

    from .encoding import Encoder

    with (
        replacing(path, keep_interrupted=True) as partial,
        av.open(str(partial.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as container,
        closing(Encoder(container, frame_rate)) as encoder,
    ):
        yield encoder.write
