"""Other libraries' detections. They are recognised by their fields, so we depend on none of them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from .detections import Detections

if TYPE_CHECKING:
    from .tracks import Tracks

_TABLE_LAYOUT = "detections must be (N, 5 or 6) numbers: x1, y1, x2, y2, score[, label]"
# What each library calls its boxes, scores and labels. Ultralytics' Boxes also have an ``xyxy``.
_FIELDS = (
    ("xyxy", "conf", "cls"),  # Ultralytics
    ("xyxy", "confidence", "class_id"),  # supervision
    ("bboxes", "scores", "labels"),  # mmdet
    ("boxes", "scores", "labels"),  # Hugging Face and torchvision
)
_MAX_LABEL = 2**31


def to_detections(given: Any) -> tuple[Detections, dict[int, str]]:
    """A copy of the caller's detections as ours, and the class names that came with them."""
    if isinstance(given, np.ndarray):
        return _from_table(given), {}
    if isinstance(given, list | tuple) and len(given) == 1 and _fields_of(_unwrapped(given[0])):
        given = given[0]  # Detectors answer a single image with a batch of one.
    holder = _unwrapped(given)
    fields = _fields_of(holder)
    if fields is None:
        return _from_table(given), {}
    boxes, scores, labels = (_field(holder, name) for name in fields)
    boxes = to_table(boxes, (4,), f"the detections' {fields[0]} must be (N, 4) numbers")
    found = Detections.of(
        boxes,
        None if scores is None else _to_column(scores, len(boxes), fields[1]),
        None if labels is None else _to_labels(_to_column(labels, len(boxes), fields[2])),
        source=given if fields[1] == "confidence" else None,
    )
    return found, {} if labels is None else _class_names(given, found.labels)


def to_table(rows: Any, widths: tuple[int, ...], layout: str) -> np.ndarray:
    """A copy of ``rows`` as floats, with one of these numbers of columns. ``layout`` is the complaint."""
    table = _to_array(rows, layout)
    if table.size == 0:
        return np.zeros((0, widths[0]))
    if table.ndim != 2 or table.shape[1] not in widths:
        raise InputError(f"{layout}; got shape {table.shape}")
    return table


def to_embeddings(rows: Any, count: int) -> np.ndarray:
    """One embedding of length 1 for each of ``count`` detections."""
    layout = f"embeddings must be a row of finite numbers for each of the {count} detections"
    table = _to_array(rows, layout)
    if table.ndim != 2 or len(table) != count or not table.size or not np.isfinite(table).all():
        raise InputError(f"{layout}; got shape {table.shape}")
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    return np.divide(table, lengths, out=table, where=lengths > 0).astype(np.float32)


def to_supervision(tracks: "Tracks") -> Any:
    """A predicted box has an empty mask, and None or NaN in each array of data."""
    try:
        import supervision
    except ImportError as error:
        raise InputError("to_supervision() needs that package: pip install supervision") from error
    source, index = tracks.source, tracks.detection_index
    data = {name: _rows_at(values, index) for name, values in getattr(source, "data", {}).items()}
    masks = getattr(source, "mask", None)
    if tracks.class_names or "class_name" not in data:
        data["class_name"] = np.array(tracks.names, dtype=str)
    return supervision.Detections(
        xyxy=tracks.boxes.copy(),
        mask=None if masks is None else _rows_at(masks, index, blank=False),
        confidence=tracks.scores.copy(),
        class_id=tracks.labels.copy(),
        tracker_id=tracks.ids.copy(),
        data=data,
        metadata=dict(getattr(source, "metadata", {})),
    )


def _rows_at(values: Any, index: np.ndarray, blank: Any = None) -> Any:
    """``values[index]``, with ``blank`` where the index is -1."""
    if isinstance(values, list):
        return [values[row] if row >= 0 else blank for row in index.tolist()]
    if (index >= 0).all():
        return values[index]
    values = np.asarray(values)
    if blank is None and values.dtype.kind == "f":
        blank = np.nan
    rows = np.full((len(index), *values.shape[1:]), blank, dtype=object if blank is None else values.dtype)
    rows[index >= 0] = values[index[index >= 0]]
    return rows


def _unwrapped(given: Any) -> Any:
    """The detections inside mmdet's ``DetDataSample`` or Ultralytics' ``Results``; anything else as it is."""
    if hasattr(given, "pred_instances"):
        return given.pred_instances
    return given.boxes if hasattr(getattr(given, "boxes", None), "xyxy") else given


def _fields_of(holder: Any) -> tuple[str, str, str] | None:
    def has(name: str) -> bool:
        return name in holder if isinstance(holder, Mapping) else hasattr(holder, name)

    return next((names for names in _FIELDS if has(names[0]) and has(names[1])), None)


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _class_names(given: Any, labels: np.ndarray) -> dict[int, str]:
    if isinstance(names := getattr(given, "names", None), Mapping):
        return dict(names)
    data = getattr(given, "data", None)
    if isinstance(data, Mapping) and "class_name" in data:
        return dict(zip(labels.tolist(), map(str, data["class_name"]), strict=True))
    return {}


def _from_table(rows: Any) -> Detections:
    table = to_table(rows, (5, 6), _TABLE_LAYOUT)
    return Detections.of(table[:, :4], table[:, 4], _to_labels(table[:, 5]) if table.shape[1] == 6 else None)


def _to_array(values: Any, layout: str) -> np.ndarray:
    values = getattr(values, "tensor", values)  # mmdet's box types
    if hasattr(values, "detach") and hasattr(values, "double"):
        # NumPy has no bfloat16, and Apple's GPUs have no float64.
        values = values.detach().cpu().double().numpy()
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{layout} ({error})") from error


def _to_column(values: Any, count: int, name: str) -> np.ndarray:
    layout = f"the detections' {name} must be {count} numbers, one for each box"
    column = _to_array(values, layout)
    if column.shape != (count,):
        raise InputError(f"{layout}; got shape {column.shape}")
    return column


def _to_labels(values: np.ndarray) -> np.ndarray:
    if not ((values >= 0) & (values < _MAX_LABEL) & (values == np.round(values))).all():
        raise InputError(f"{_TABLE_LAYOUT}; labels must be whole numbers from 0")
    return values.astype(np.int64)
