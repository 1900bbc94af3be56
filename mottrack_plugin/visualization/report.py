"""The error report: one HTML page that needs no other file."""

import base64
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from ..evaluation.events import MISSED, Sighting, Stretch, Switch
from ..evaluation.table import COLUMNS, score_rows
from .overlay import id_color

_CROP_HEIGHT = 112
_MARGIN = 0.25


@dataclass(frozen=True)
class Chapter:
    """One class in one sequence. ``crops`` are by identity and frame."""

    title: str
    frames: tuple[int, int]
    timelines: dict[int, list[Stretch]]
    switches: list[Switch]
    crops: dict[tuple[int, int], str]


def render_report(title: str, summary: dict[str, Any], chapters: list[Chapter]) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template("report.html.jinja").render(
        title=title,
        columns=COLUMNS,
        rows=score_rows(summary),
        missing=summary["missing"],
        causes=Counter(each.cause for chapter in chapters for each in chapter.switches).most_common(),
        chapters=chapters,
        color=_css_color,
        missed=MISSED,
    )


def crop_of(image: np.ndarray, sighting: Sighting) -> str:
    """The true box in its track's colour, with its surroundings, as a base64 JPEG."""
    corner, size = sighting.box[:2], np.maximum(sighting.box[2:] - sighting.box[:2], 1)
    canvas = np.array([_CROP_HEIGHT * np.clip(size[0] / size[1], 0.6, 1.5), _CROP_HEIGHT]).astype(int)
    zoom = (canvas / size).min() / (1 + _MARGIN)
    start = (canvas - zoom * size) / 2
    warp = np.column_stack([zoom * np.eye(2), start - zoom * corner])
    crop = cv2.warpAffine(image, warp, canvas.tolist(), borderValue=(128, 128, 128))
    cv2.rectangle(
        crop, start.astype(int).tolist(), (canvas - start).astype(int).tolist(), id_color(sighting.track)
    )
    return base64.b64encode(cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()).decode()


def _css_color(track: int) -> str:
    return "#d5d8dd" if track == MISSED else f"#{bytes(id_color(track)[::-1]).hex()}"
