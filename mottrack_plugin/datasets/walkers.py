"""Synthetic scenes in MOT format: look-alike walkers who cross and hide each other."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT, FRAME_RATE = 320, 192, 15
_MIN_FULL_OCCLUSIONS = 5
_MIN_MEAN_VISIBILITY = 0.3
_SHIRTS = ((60, 60, 190), (70, 110, 200), (170, 90, 50), (150, 140, 50), (70, 150, 80), (150, 70, 140))
_TROUSERS = ((40, 40, 40), (110, 70, 40), (170, 180, 185))
_SKIN = (140, 170, 215)


@dataclass(frozen=True)
class Walker:
    """``boxes`` is (frames, 4): left, top, width, height."""

    boxes: np.ndarray
    shirt: tuple[int, ...]
    trousers: tuple[int, ...]


def write_scene(folder: Path, seed: int, length: int = 120, walkers: int = 8) -> None:
    """Write a sequence in which walkers vanish wholly behind others at least five times."""
    random = np.random.default_rng(seed)
    for _ in range(1000):
        cast = _draw_cast(random, walkers, length)
        visibility = np.array([_visibility(cast, frame) for frame in range(length)])
        is_everyone_seen = visibility.mean(axis=0).min() > _MIN_MEAN_VISIBILITY
        if is_everyone_seen and _count_full_occlusions(visibility) >= _MIN_FULL_OCCLUSIONS:
            break
    else:
        raise ValueError(f"{walkers} walkers do not hide each other often enough in {length} frames")

    for part in ("img1", "gt"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    background = _draw_background(random)
    for frame in range(length):
        image = background.copy()
        for walker in cast:
            _paint(image, walker.boxes[frame], _SKIN, walker.shirt, walker.trousers)
        image = cv2.add(image, random.integers(0, 12, image.shape, dtype=np.uint8))
        cv2.imencode(".jpg", image)[1].tofile(folder / "img1" / f"{frame + 1:06d}.jpg")
    rows = [
        (frame + 1, index + 1, *walker.boxes[frame], 1, 1, visibility[frame, index])
        for index, walker in enumerate(cast)
        for frame in range(length)
    ]
    np.savetxt(folder / "gt" / "gt.txt", rows, fmt="%g", delimiter=",")
    settings = {"name": folder.name, "imDir": "img1", "frameRate": FRAME_RATE, "seqLength": length}
    settings |= {"imWidth": WIDTH, "imHeight": HEIGHT, "imExt": ".jpg"}
    lines = ["[Sequence]", *(f"{key}={value}" for key, value in settings.items())]
    (folder / "seqinfo.ini").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _count_full_occlusions(visibility: np.ndarray) -> int:
    """How often a walker becomes wholly hidden; ``visibility`` is (frames, walkers)."""
    return int(((visibility[1:] == 0) & (visibility[:-1] > 0)).sum())


def _draw_cast(random: np.random.Generator, count: int, length: int) -> list[Walker]:
    """Walkers from the farthest to the nearest. They pace up and down, and nearer ones are larger."""
    outfits = random.permutation(len(_SHIRTS) * len(_TROUSERS))
    cast = []
    for depth, outfit in zip(np.sort(random.random(count)), outfits, strict=False):
        height = round(44 + 44 * depth)
        width = round(height * 0.4)
        span = WIDTH - width
        pace = random.choice([-1, 1]) * random.uniform(1.0, 3.0)
        walked = random.uniform(0, 2 * span) + pace * np.arange(length)
        left = np.abs(walked % (2 * span) - span)
        top = 78 - 14 * depth + random.uniform(-1, 1) * 26 + np.sin(walked / 40)
        boxes = (
            np.column_stack([left, top, np.full(length, width), np.full(length, height)]).round().astype(int)
        )
        cast.append(Walker(boxes, _SHIRTS[outfit % len(_SHIRTS)], _TROUSERS[outfit // len(_SHIRTS)]))
    return cast


def _paint(image: np.ndarray, box: np.ndarray, skin: tuple, shirt: tuple, trousers: tuple) -> None:
    left, top, width, height = box.tolist()
    head, waist = height // 6, height * 3 // 5
    image[top + head : top + waist, left : left + width] = shirt
    image[top + waist : top + height, left + width // 8 : left + width - width // 8] = trousers
    cv2.circle(image, (left + width // 2, top + head * 2 // 3), head * 2 // 3, skin, cv2.FILLED)


def _visibility(cast: list[Walker], frame: int) -> np.ndarray:
    """The share of each walker's pixels that nearer ones leave in sight."""
    owners = np.zeros((HEIGHT, WIDTH), dtype=np.uint8)
    painted = []
    for mark, walker in enumerate(cast, start=1):
        _paint(owners, walker.boxes[frame], *[(mark,)] * 3)
        painted.append(np.count_nonzero(owners == mark))
    return np.bincount(owners.ravel(), minlength=len(cast) + 1)[1:] / painted


def _draw_background(random: np.random.Generator) -> np.ndarray:
    blotches = random.integers(90, 150, (6, 10, 1)) + random.integers(0, 20, (6, 10, 3))
    return cv2.resize(blotches.astype(np.uint8), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
