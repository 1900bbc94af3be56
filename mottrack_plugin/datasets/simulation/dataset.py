"""An endless supply of clips for the learned tracker, from labelled videos and simulated scenes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import DATASETS, TRANSFORMS
from torch.utils.data import Dataset

from ...errors import InputError
from ...formats import sequence
from ...formats.finding import held_out_videos, video_name
from .clip import BoxClip
from .detector import SimulateDetector
from .footage import LabelledBoxes, read_footage

# A third of so many frames still shows an object move.
_FEWEST_FRAMES = 6


@dataclass(frozen=True)
class HeldOut:
    sequence: sequence.Sequence
    frames: range
    clip: BoxClip
    description: str


@DATASETS.register_module()
class BoxClipDataset(Dataset[BoxClip]):
    """Takes its indices from a ``StepSampler``, and draws a clip for each.

    Args:
        sources: Each has the arguments of ``read_footage``, or ``scenes=dict(type="SimulatedScenes")``. Its
            ``weight`` says how often it is drawn, and its own ``pipeline`` replaces the common one.
        pipeline: Transforms from one ``BoxClip`` to another.
        hold_out: Videos that are scored and never trained on. True stands for every third one from the last,
            or for the last third of a single one.
    """

    def __init__(
        self,
        data_root: str,
        sources: Sequence[dict[str, Any]],
        pipeline: Sequence[dict[str, Any]],
        hold_out: Collection[str] | bool = False,
    ) -> None:
        self.metainfo: dict[str, Any] = {}
        self.held_out: list[HeldOut] = []
        self._makers, self._pipelines, weights = [], [], []
        for source in map(dict, sources):
            weights.append(source.pop("weight", 1.0))
            self._pipelines.append([TRANSFORMS.build(each) for each in source.pop("pipeline", pipeline)])
            if "scenes" in source:
                self._makers.append(TRANSFORMS.build(source["scenes"]))
            else:
                footage = read_footage(Path(data_root), **source)
                self._makers.append(_Videos(self._hold_out(footage, hold_out) if hold_out else footage))
        self._shares = np.divide(weights, sum(weights))

    def __getitem__(self, index: tuple[int, ...]) -> BoxClip:
        random = np.random.default_rng(index)
        source = random.choice(len(self._shares), p=self._shares)
        clip = self._makers[source](random)
        for transform in self._pipelines[source]:
            clip = transform(clip)
        return clip

    def _hold_out(self, footage: list[LabelledBoxes], chosen: Collection[str] | bool) -> list[LabelledBoxes]:
        """Returns what is left to train on."""
        videos = [video_name(each.sequence.name) for each in footage]
        if names := held_out_videos(videos, None if isinstance(chosen, bool) else chosen):
            held = [each for each, name in zip(footage, videos, strict=True) if name in names]
            footage = [each for each, name in zip(footage, videos, strict=True) if name not in names]
        elif len(frames := footage[0].frames) < _FEWEST_FRAMES:
            raise InputError(f"{videos[0]}: {len(frames)} frames are too few to train on and to score")
        else:
            cut = 2 * len(frames) // 3
            held, footage = (
                [replace(each, frames=part) for each in footage] for part in (frames[cut:], frames[:cut])
            )
        for each in held:
            clip = SimulateDetector(perfect_prob=0)(replace(each.clip(), random=np.random.default_rng(0)))
            notes = " from frame {}" * (not names) + " with simulated detections" * (each.detections is None)
            description = each.sequence.name + notes.format(each.frames[0])
            self.held_out.append(HeldOut(each.sequence, each.frames, clip, description))
        return footage


class _Videos:
    """A long video is drawn more often, but not in proportion, since its frames are alike."""

    def __init__(self, footage: list[LabelledBoxes]) -> None:
        self._clips = [each.clip() for each in footage]
        weights = np.sqrt([len(each.truth) + 1 for each in self._clips])
        self._shares = weights / weights.sum()

    def __call__(self, random: np.random.Generator) -> BoxClip:
        return replace(self._clips[random.choice(len(self._clips), p=self._shares)], random=random)
