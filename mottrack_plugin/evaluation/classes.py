"""Which classes and boxes count: by MOTChallenge's rules, by VisDrone's, or as labels.txt names them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError, require_choice
from ..formats.mot_text import IGNORED_REGION, Rows
from ..formats.sequence import BENCHMARKS, DISTRACTORS, PEDESTRIAN, Sequence
from ..structures.overlaps import is_covered
from .counts import Comparison
from .official import compare

_NON_MOTORISED_VEHICLE = 6
_VISDRONE_NAMES = (
    "pedestrian",
    "people",
    "bicycle",
    "car",
    "van",
    "truck",
    "tricycle",
    "awning-tricycle",
    "bus",
    "motor",
    "others",
)
_VISDRONE_SCORED = {"pedestrian", "car", "van", "truck", "bus"}
_VISDRONE_OTHERS = len(_VISDRONE_NAMES)
# VisDrone's toolkit drops a box, true or reported, with this share of its area in ignored regions.
_IGNORED_SHARE = 0.5


@dataclass(frozen=True)
class ClassRules:
    """``names`` are the classes that results may have, from 1, and ``scored`` the numbers that count.

    A result that matches one of the ``distractors`` is set aside, as is any box inside the ``regions``.
    """

    benchmark: str | None
    names: tuple[str, ...]
    scored: tuple[int, ...]
    distractors: tuple[int, ...] = ()
    regions: tuple[int, ...] = ()

    @property
    def is_mot_challenge(self) -> bool:
        return self.benchmark not in (None, "VisDrone")

    def is_scored(self, truth: Rows) -> np.ndarray:
        return (truth.scores != 0) & np.isin(truth.classes, self.scored)

    def check_truth(self, truth: Rows, path: Path, warn: Callable[[str], None]) -> Rows:
        """The rows to compare with. Refuses a file whose objects would all be passed over."""
        if self.benchmark == "MOT15":
            truth = replace(truth, classes=np.ones_like(truth.classes))
        is_flagged = truth.scores != 0
        if (truth.ids[is_flagged] < 0).any():
            raise InputError(f"{path}: has boxes with id -1; scoring needs every identity")
        has_scored = self.is_scored(truth).any()
        if not has_scored and np.isin(truth.classes, self.scored).any():
            raise InputError(
                f"{path}: nothing to score: column 7 is 0, which means 'ignore', for every box of a scored "
                "class. Write 1 there for the boxes that count"
            )
        passed_over = np.setdiff1d(truth.classes[is_flagged], self.scored + self.distractors + self.regions)
        if len(passed_over) and self.is_mot_challenge:
            cause = (
                f"has boxes of class {', '.join(map(str, passed_over))}, but MOTChallenge's rules score only "
                "class 1. Name your own classes in labels.txt beside it, one on each line"
            )
            if not has_scored:
                raise InputError(f"{path}: nothing to score: it {cause}")
            warn(f"{path}: {cause}")
        return truth

    def check_results(self, results: Rows, truth: Rows, path: Path) -> Rows:
        """The results with their classes. Those without any take the ground truth's only one."""
        if results.classes.max(initial=1) > len(self.names):
            raise InputError(
                f"{path}: column 8 has class {results.classes.max()}, but the ground truth has only "
                f"{', '.join(self.names)}. Keep only the labelled ones with mottrack track --classes, "
                "name your own in gt/labels.txt, one on each line, or give --benchmark VisDrone"
            )
        classes = np.setdiff1d(truth.classes, self.regions)
        if self.is_mot_challenge or results.has_classes or not len(results) or not len(classes):
            return results
        if len(classes) > 1:
            raise InputError(f"{path}: column 8 holds no classes, but the ground truth has several")
        return replace(results, classes=np.full(len(results), classes[0]))

    def compare(self, truth: Rows, results: Rows) -> dict[str, Comparison]:
        if self.is_mot_challenge:
            return {self.names[0]: compare(truth, results, PEDESTRIAN, self.distractors)}
        regions = truth[np.isin(truth.classes, self.regions)]
        if len(regions):
            truth, results = (each[~is_covered(each, regions, _IGNORED_SHARE)] for each in (truth, results))
        return {
            self.names[number - 1]: compare(
                truth[truth.classes == number], results[results.classes == number], number
            )
            for number in self.scored
        }


def class_rules(sequence: Sequence, benchmark: str | None) -> ClassRules:
    if benchmark is not None:
        require_choice("benchmark", benchmark, BENCHMARKS)
    if benchmark == "VisDrone" or sequence.class_names is not None:
        return _named_classes(sequence, benchmark == "VisDrone")
    benchmark = benchmark or ("MOT20" if sequence.name.startswith("MOT20") else "MOT17")
    distractors = {"MOT15": (), "MOT20": (*DISTRACTORS, _NON_MOTORISED_VEHICLE)}.get(benchmark, DISTRACTORS)
    return ClassRules(benchmark, ("pedestrian",), (PEDESTRIAN,), distractors)


def _named_classes(sequence: Sequence, is_visdrone: bool) -> ClassRules:
    names = sequence.class_names or _VISDRONE_NAMES
    has_others = names[_VISDRONE_OTHERS - 1 :] == _VISDRONE_NAMES[-1:]
    regions = (IGNORED_REGION, _VISDRONE_OTHERS) if has_others else (IGNORED_REGION,)
    scored = tuple(
        number
        for number, name in enumerate(names, start=1)
        if number not in regions and (not is_visdrone or name.lower() in _VISDRONE_SCORED)
    )
    if not scored:
        raise InputError(
            f"{sequence.name}: VisDrone's rules score {', '.join(sorted(_VISDRONE_SCORED))}, and its labels "
            "name none of them. Leave out --benchmark to score your own classes"
        )
    return ClassRules("VisDrone" if is_visdrone else None, names, scored, regions=regions)
