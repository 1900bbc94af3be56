"""What a video's result files call its classes."""

import logging
from collections.abc import Mapping

import numpy as np

from ..errors import InputError
from ..formats.mot_text import Rows
from ..formats.sequence import Sequence
from ..formats.sources import Source
from ..formats.track_writers import Legend
from ..structures.classes import UNNAMED, ClassChoice, same_name
from .tracker import Tracker

logger = logging.getLogger(__name__)


def legend_of_detector(tracker: Tracker, source: Source | None) -> Legend:
    names = tracker.detector_classes()
    kept = list(names) if tracker.classes is None else tracker.classes.labels(names)
    return _legend({label: names[label] for label in kept}, len(names) > 1, source)


def legend_of_file(rows: Rows, source: Source, choice: ClassChoice | None, is_alone: bool) -> Legend:
    """One video among several may well lack a class, so only for a lone one is that an error."""
    named, labels = dict(enumerate(rows.class_names or ())), (np.unique(rows.classes) - 1).tolist()
    if choice is not None:
        if len(rows) and (complaint := choice.complaint(named, [*labels, *named])):
            if is_alone or (not named and not choice.labels(named)):
                raise InputError(f"{source.detections_path}: {complaint}")
            logger.warning("%s: %s", source.detections_path, complaint)
        labels = choice.labels(named)
    names = {label: named.get(label, str(label + 1) if rows.has_classes else UNNAMED) for label in labels}
    if choice is None and rows.has_classes:
        return Legend(
            names, {label: label + 1 for label in names}, len(named or names) > 1, _positions(source)
        )
    return _legend(names, rows.has_classes, source)


def _legend(names: Mapping[int, str], has_several: bool, source: Source | None) -> Legend:
    """The numbers are those of the source's own labels.txt if it has every class, so that the results can be
    scored. A single class needs none."""
    footage = source and source.footage
    own = (footage.class_names or ()) if isinstance(footage, Sequence) else ()
    numbers = {
        label: next((number for number, each in enumerate(own, 1) if each == name), None)
        or next((number for number, each in enumerate(own, 1) if same_name(each, name)), 0)
        for label, name in names.items()
    }
    if len(own) < 2 or not all(numbers.values()):
        numbers = {label: label + 1 for label in names if len(names) > 1 or (has_several and len(own) > 1)}
    return Legend(names, numbers or None, has_several, _positions(source))


def _positions(source: Source | None) -> dict[int, int] | None:
    if source is None or not isinstance(source.footage, Sequence) or not source.footage.images:
        return None
    return {number: place for place, number in enumerate(sorted(source.footage.images), start=1)}
