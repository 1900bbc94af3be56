"""A sheet of frames with their ground truth drawn."""

from pathlib import Path

import cv2
import numpy as np

from ..formats.atomic import replacing
from ..formats.mot_text import Rows
from .overlay import draw_box, draw_label, id_color

TILES_IN_ROW = 3
_TILE = (640, 400)
_IGNORED, _PAPER = (150, 150, 150), (255, 255, 255)


def labelled_tile(image: np.ndarray, rows: Rows, names: tuple[str, ...] | None, caption: str) -> np.ndarray:
    """Boxes that are not scored are grey."""
    zoom = min((_TILE[0] - 4) / image.shape[1], (_TILE[1] - 20) / image.shape[0])
    size = np.maximum(np.multiply(image.shape[1::-1], zoom), 1).astype(int)
    tile = np.full((_TILE[1], _TILE[0], 3), _PAPER, dtype=np.uint8)
    tile[: size[1], : size[0]] = cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)
    for track, box, flag, number in zip(rows.ids, rows.boxes * zoom, rows.scores, rows.classes, strict=True):
        text = f"{names[number - 1]} {track}" if names else str(track)
        draw_box(tile, box, text if flag else "", id_color(track) if flag else _IGNORED, thickness=1)
    draw_label(tile, caption, 0, size[1] + 16, _PAPER, thickness=1)
    return tile


def write_sheet(tiles: list[np.ndarray], path: Path) -> None:
    rows = [np.hstack(tiles[start : start + TILES_IN_ROW]) for start in range(0, len(tiles), TILES_IN_ROW)]
    with replacing(path) as partial:
        partial.write_bytes(cv2.imencode(path.suffix.lower(), np.vstack(rows))[1].tobytes())
