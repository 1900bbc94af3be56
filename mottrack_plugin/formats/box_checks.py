"""Boxes that the image's size shows to be in another format or resolution.

Real boxes do leave the image: MOT17's cover the whole body, and detectors overshoot. So each check asks for
a pattern that a wrong format leaves in most files, and that even a short excerpt of a right one lacks.
"""

import numpy as np

# Fractions of the image exceed 1 a little where a box is not clipped.
_LARGEST_FRACTION = 2.0
# A box this far past an edge, as a share of the image's side, did not get there by rounding.
_MARGIN = 0.05
# "Nearly all" leaves room for a few degenerate or unclipped boxes.
_NEARLY_ALL = 0.98
FEWEST_BOXES = 10
# Box sizes that must end at an edge. One object can do so by chance for a while, but not at two edges.
_FEWEST_AT_ONE_EDGE, _FEWEST_AT_TWO_EDGES = 20, 4
_ROUNDING = 1.0
# The share of boxes that must leave the image before that counts against a file.
_NOTABLE_SHARE = 0.05
# Clipping piles boxes up at the edge: this many times more than in an equally wide strip beside it.
_PILE_UP = 3
# Rows are checked at even steps up to this many, so that the checks cost next to nothing.
_SAMPLE = 5000

NAME_THE_COLUMNS = "If so, add a first line that names the columns, such as frame,id,{},score"


def find_misfit(boxes: np.ndarray, image_size: tuple[int, int] | None, is_format_known: bool) -> str | None:
    """The likely cause, if ``boxes`` (N, 4) cannot be those of an image of this width and height."""
    boxes = boxes[:: len(boxes) // _SAMPLE + 1]
    boxes = boxes[np.isfinite(boxes).all(axis=1)]
    corners, sizes = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    if len(boxes) >= FEWEST_BOXES and is_format_known and (sizes < 0).any(axis=1).mean() > 0.5:
        return "most boxes end before they start; do the columns named as corners hold a width and a height?"
    if image_size is None or not len(boxes):
        return None
    image, shown = np.array(image_size), "{}x{}".format(*image_size)
    if are_fractions(boxes):
        return f"the boxes seem to be fractions of the image, in 0..1; multiply them by its size, {shown}"
    if not is_format_known and _are_corners(corners, sizes, image):
        cause = f"the boxes leave the {shown} image, but fit it as corners x1, y1, x2, y2"
        return f"{cause}. {NAME_THE_COLUMNS.format('x1,y1,x2,y2')}"
    if not is_format_known and _are_centers(corners, sizes, image):
        cause = f"the boxes leave the {shown} image, but fit it if x and y are their centres"
        return f"{cause}. {NAME_THE_COLUMNS.format('cx,cy,w,h')}"
    if _are_of_a_larger_image(corners, image):
        reach = "x = {:.0f} and y = {:.0f}".format(*boxes[:, 2:].max(axis=0))
        return (
            f"many boxes lie wholly outside the {shown} image, and they reach {reach}; they seem to be "
            "from another resolution or another video. Scale them to this size"
        )
    return None


def are_fractions(boxes: np.ndarray) -> bool:
    corners, sizes = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    is_fraction = (np.abs([corners, sizes]) <= _LARGEST_FRACTION).all(axis=(0, 2))
    return bool(is_fraction.mean() >= _NEARLY_ALL and (sizes % 1).any())


def _are_corners(first: np.ndarray, second: np.ndarray, image: np.ndarray) -> bool:
    """The supposed size always exceeds the position, and makes boxes that are too large for the image."""
    if (second >= first).all(axis=1).mean() < _NEARLY_ALL:
        return False
    fits = (second <= image * (1 + _MARGIN)).all(axis=1)
    is_over = first + second > image * (1 + _MARGIN)
    is_too_wide, is_too_tall = is_over.T
    # Someone near the camera, at the left, is too tall as well. But their width does not follow their x.
    follows_x = len(first) >= FEWEST_BOXES and (second - first)[:, 0].std() < first[:, 0].std() / 4
    is_mostly_below = first[:, 1] + second[:, 1] / 2 > image[1]
    return bool((fits & (is_too_wide | is_mostly_below | (is_too_tall & follows_x))).mean() > _NOTABLE_SHARE)


def _are_centers(points: np.ndarray, sizes: np.ndarray, image: np.ndarray) -> bool:
    """Taken as centres, the boxes stay inside the image, and boxes of several sizes end just at its edge."""
    gaps = np.stack([points - sizes / 2, image - (points + sizes / 2)])
    is_at_edge = np.abs(gaps) <= _ROUNDING
    is_near_edge = (gaps > _ROUNDING) & (gaps <= 3 * _ROUNDING)
    if is_at_edge.sum() <= _PILE_UP * (is_near_edge.sum() + (gaps < -_ROUNDING).sum()):
        return False
    leaves = (points + sizes > image + _ROUNDING).any()
    fewest = _FEWEST_AT_TWO_EDGES if is_at_edge.any(axis=1).sum() > 1 else _FEWEST_AT_ONE_EDGE
    return bool(leaves and len(np.unique(sizes[is_at_edge.any(axis=0)].round())) >= fewest)


def _are_of_a_larger_image(corners: np.ndarray, image: np.ndarray) -> bool:
    is_beyond = (corners > image * (1 + _MARGIN)).any(axis=1)
    return bool(is_beyond.sum() >= FEWEST_BOXES and is_beyond.mean() > _NOTABLE_SHARE)
