"""A search over a tracker's settings, judged on footage that the search never sees."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna
from mmengine.config import Config
from tqdm import tqdm

from ..errors import InputError, require_range
from ..formats.atomic import replacing
from ..formats.finding import held_out_videos, video_name
from ..formats.sources import Source
from ..pipeline.building import search_ranges
from .replay import Clip, record, replay
from .tracker import Tracker


@dataclass(frozen=True)
class Tuning:
    """``hota`` gives, for the searched and for the held-out footage, the HOTA before and after."""

    settings: dict[str, Any]
    hota: dict[str, tuple[float, float]]

    def describe(self) -> list[str]:
        lines = [
            f"{part}: HOTA {before:.2f} before, {after:.2f} tuned"
            for part, (before, after) in self.hota.items()
        ]
        is_no_better = any(after <= before for before, after in list(self.hota.values())[-1:])
        return lines + ["The tuned settings are no better on the held-out footage."] * is_no_better

    def write(self, path: Path) -> None:
        # A config is a program, so no sequence's name may break out of its comment.
        comments = "".join(f"# {ascii(line)[1:-1]}\n" for line in self.describe())
        with replacing(path) as partial:
            partial.write_text(comments + Config({"tracker": self.settings}).pretty_text, encoding="utf-8")


def tune(
    tracker: Tracker,
    sources: list[Source],
    split: str = "all",
    trials: int = 60,
    held_out: Collection[str] | None = None,
    seed: int = 0,
) -> Tuning:
    """Maximise HOTA, starting from the tracker's own settings."""
    require_range("trials", trials, 1)
    tunable = search_ranges(tracker.pipeline.tracker.parts)
    if not tunable:
        raise InputError("this tracker names no settings to search")
    kept_back = held_out_videos([video_name(each.name) for each in sources], held_out)
    parts = _divide([record(tracker, each, split) for each in sources], kept_back)
    searched = next(iter(parts.values()))
    pipeline = tracker.pipeline

    def hota(changes: dict[str, float], clips: list[Clip]) -> float:
        return replay(pipeline.with_settings(changes), clips)["combined"]["HOTA"]

    current = {name: float(value) for name, (value, _) in tunable.items()}
    ranges = {name: (min(low, value), max(high, value)) for name, (value, (low, high)) in tunable.items()}
    # Before the search, so that labels which cannot be scored are refused at once.
    before = {name: hota({}, clips) for name, clips in parts.items()}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(current)
    for _ in (progress := tqdm(range(trials), desc="tuning", unit="trial")):
        trial = study.ask()
        changes = {name: round(trial.suggest_float(name, *limits), 3) for name, limits in ranges.items()}
        study.tell(trial, hota(changes, searched))
        progress.set_postfix(best=f"{study.best_value:.2f}")
    best = {name: round(value, 3) for name, value in study.best_params.items()}
    if pipeline.filter.max_score_stretch > 1:
        # The limits were found for stretched scores, and a config that sets them would switch that off.
        best["max_score_stretch"] = pipeline.filter.max_score_stretch
    return Tuning(
        pipeline.config | best, {name: (before[name], hota(best, each)) for name, each in parts.items()}
    )


def _divide(clips: list[Clip], held_out: set[str]) -> dict[str, list[Clip]]:
    """The searched footage, then the held-out. A single video gives up its last third."""
    if held_out:
        is_held = [video_name(each.sequence.name) in held_out for each in clips]
        return {
            "searched": [each for each, held in zip(clips, is_held, strict=True) if not held],
            f"held out ({', '.join(sorted(held_out))})": [
                each for each, held in zip(clips, is_held, strict=True) if held
            ],
        }
    frames = [list(each.frames.items()) for each in clips]
    cut = 2 * len(frames[0]) // 3
    if not cut:
        raise InputError(f"{clips[0].sequence.name}: one frame is too little to tune on")
    parts = {"searched": slice(cut), "held out (the last third)": slice(cut, None)}
    return {
        name: [replace(clip, frames=dict(each[part])) for clip, each in zip(clips, frames, strict=True)]
        for name, part in parts.items()
    }
