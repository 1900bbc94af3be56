"""Boxes, ids, class names and trails drawn over frames."""

import colorsys
from collections import deque
from itertools import pairwise

import cv2
import numpy as np

from ..structures import Tracks

_GOLDEN_RATIO = 0.618034
_LONGEST_NAME = 24
_PIXELS_FOR_A_LINE = 400
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def id_color(track: int) -> tuple[int, ...]:
    """A bright BGR colour; consecutive ids lie far apart in hue."""
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(track * _GOLDEN_RATIO % 1, 0.75, 1.0))[
        ::-1
    ]


def line_width(image: np.ndarray) -> int:
    return max(round(min(image.shape[:2]) / _PIXELS_FOR_A_LINE), 1)


class Overlay:
    """Draws one video's frames in order. A trail follows the feet for ``trail_frames`` frames."""

    def __init__(self, trail_frames: int = 30) -> None:
        self._feet: deque[dict[int, tuple[int, int]]] = deque(maxlen=trail_frames)

    def draw(self, image: np.ndarray, tracks: Tracks) -> np.ndarray:
        canvas = image.copy()
        thickness = line_width(image)
        boxes = dict(zip(tracks.ids.tolist(), _to_pixels(tracks.boxes), strict=True))
        self._feet.append({track: ((x1 + x2) // 2, y2) for track, (x1, _, x2, y2) in boxes.items()})
        names = [f"{name[:_LONGEST_NAME]} " if tracks.class_names else "" for name in tracks.names]
        for track, box, name in zip(boxes, tracks.boxes, names, strict=True):
            color = id_color(track)
            for start, end in pairwise(feet[track] for feet in self._feet if track in feet):
                cv2.line(canvas, start, end, color, thickness, cv2.LINE_AA)
            draw_box(canvas, box, f"{name}{track}", color, thickness)
        return canvas


def draw_box(canvas: np.ndarray, box: np.ndarray, text: str, color: tuple[int, ...], thickness: int) -> None:
    x1, y1, x2, y2 = _to_pixels(box)
    cv2.rectangle(canvas, (x1, y1), (x2, y2), color, thickness)
    if text:
        draw_label(canvas, text, x1, y1, color, thickness)


def _to_pixels(boxes: np.ndarray) -> list:
    # OpenCV takes 32-bit coordinates.
    return boxes.clip(-1e6, 1e6).round().astype(int).tolist()


def draw_label(canvas: np.ndarray, text: str, x: int, y: int, color: tuple[int, ...], thickness: int) -> None:
    scale, stroke = 0.1 + 0.22 * thickness, max(thickness - 1, 1)
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, stroke)
    margin = thickness + 1
    x, y = max(x, 0), max(y, height + 2 * margin)
    cv2.rectangle(canvas, (x, y - height - 2 * margin), (x + width + 2 * margin, y), color, cv2.FILLED)
    cv2.putText(canvas, text, (x + margin, y - margin), _FONT, scale, (0, 0, 0), stroke, cv2.LINE_AA)
