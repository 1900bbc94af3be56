"""Simulated detectors. Each clip gets one of its own, with traits drawn from the given ranges."""

from dataclasses import dataclass, replace

import numpy as np
from mmdet.registry import TRANSFORMS
from scipy.special import expit

from ...formats.mot_text import Rows
from ...structures.boxes import TO_CORNERS, box_areas, box_centers, box_sizes
from .clip import BoxClip, Range, boxes_as_rows, merged, occlusions, overlaps

# No error moves an edge by more than this share of its side, so that every box keeps an area.
_LARGEST_ERROR = 0.45
# The sign of a move of the left, top, right and bottom edge into its box.
_INWARD = np.array([1, 1, -1, -1])


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class SimulateDetector:
    """Detects the true boxes of a clip that has no real detections. A box's quality is a logit: it sets the
    score, the jitter and whether the box is found at all.

    Args:
        perfect_prob: How often the true boxes are given as they are.
        quality: That of a box in plain view.
        occlusion_cost, occlusion_power: It falls by cost * hidden share ** power.
        smallness_cost: It falls by so much for each factor of e below the clip's usual size.
        quality_noise, quality_seconds: It wanders by so much, and so slowly.
        threshold: The least probability that is given out.
        sharpness: A factor on the logit. Above 1, scores crowd near 0 and 1.
        blind_score_prob: How often scores say nothing about quality.
        jitter, poor_jitter: An edge's error as a share of the side, and its growth for a poor box.
        vertical_share: That of the top and bottom edge against the others.
        white_share, jitter_seconds: The error's share that is new in each frame; how long the rest lasts.
        heavy_tails: The deviation of the logarithm of the error's size.
        pull: How far a box leans towards the one that hides it.
        shrink: How far an edge retreats that lies behind another box, so that the box shows the visible part.
        slips, slip_error: The share of boxes in which one edge is far off for a while, and how far.
        nms_iou: Of two boxes that overlap by more, the weaker goes.
    """

    perfect_prob: float = 0.03
    quality: Range = (1.5, 4.0)
    occlusion_cost: Range = (2.0, 12.0)
    occlusion_power: Range = (1.2, 5.0)
    smallness_cost: Range = (0, 1.5)
    quality_noise: Range = (0.2, 1.2)
    quality_seconds: Range = (0.1, 1.0)
    threshold: Range = (0.05, 0.6)
    sharpness: Range = (0.7, 2.5)
    blind_score_prob: float = 0.12
    jitter: Range = (0.006, 0.06)
    poor_jitter: Range = (0, 6)
    vertical_share: Range = (0.3, 1.1)
    white_share: Range = (0.15, 1.0)
    jitter_seconds: Range = (0.05, 0.6)
    heavy_tails: Range = (0, 0.8)
    pull: Range = (0, 0.5)
    shrink: Range = (-0.6, 0.6)
    slips: Range = (0.0005, 0.03)
    slip_error: Range = (0.05, 0.25)
    nms_iou: Range = (0.45, 0.95)

    def __call__(self, clip: BoxClip) -> BoxClip:
        truth = clip.truth
        if clip.detections is not None:
            return clip
        if not len(truth) or clip.happens(self.perfect_prob):
            return replace(clip, detections=replace(truth, scores=np.ones(len(truth))))
        hidden, occluders = occlusions(truth)
        quality = self._quality(clip, hidden)
        scores = clip.random.uniform(0.9, 1) * expit(clip.draw(self.sharpness) * quality)
        if clip.happens(self.blind_score_prob):
            scores = np.minimum(clip.random.uniform(clip.random.uniform(0.4, 1.2), 1.2, len(truth)), 1)
        boxes = truth.boxes + self._errors(clip, expit(quality), hidden, occluders)
        found = replace(truth, boxes=boxes, scores=scores)[expit(quality) > clip.draw(self.threshold)]
        return replace(clip, detections=_suppressed(found, clip.draw(self.nms_iou)))

    def _quality(self, clip: BoxClip, hidden: np.ndarray) -> np.ndarray:
        truth, random = clip.truth, clip.random
        sizes = np.log(box_areas(truth.boxes)) / 2
        outside = 1 - box_areas(truth.boxes.clip(0, clip.image_size * 2)) / box_areas(truth.boxes)
        own = random.standard_normal(truth.ids.max() + 1)[truth.ids] * random.random()
        wander = clip.noise(truth, clip.draw(self.quality_seconds)) + own
        return (
            clip.draw(self.quality)
            - clip.draw(self.occlusion_cost) * np.maximum(hidden, outside) ** clip.draw(self.occlusion_power)
            - clip.draw(self.smallness_cost) * np.maximum(np.median(sizes) - sizes, 0)
            + clip.draw(self.quality_noise) * (wander + random.random() * random.standard_normal(len(truth)))
        )

    def _errors(
        self, clip: BoxClip, sureness: np.ndarray, hidden: np.ndarray, occluders: np.ndarray
    ) -> np.ndarray:
        truth, white, seconds = clip.truth, clip.draw(self.white_share), clip.draw(self.jitter_seconds)
        noise = white * clip.random.standard_normal((len(truth), 4))
        noise += np.sqrt(1 - white**2) * clip.noise(truth, seconds, 4)
        # Some detectors err with the whole box, and others with each edge alone.
        together = clip.random.uniform(0, np.pi / 4)
        noise = np.cos(together) * noise + np.sin(together) * noise[:, [2, 3, 0, 1]]
        size = clip.draw(self.jitter) * (1 + clip.draw(self.poor_jitter) * (1 - sureness))
        size *= np.exp(clip.draw(self.heavy_tails) * clip.noise(truth, seconds))
        errors = size[:, None] * noise * np.tile((1, clip.draw(self.vertical_share)), 2)
        sides = np.tile(box_sizes(truth.boxes), 2)
        way = ((truth.boxes[occluders] - truth.boxes) / sides).clip(-1, 1)
        errors += (
            clip.draw(self.pull) * hidden[:, None] ** 2 * way * (0.5 + clip.noise(truth, seconds, 4) / 2)
        )
        is_covered = (way * _INWARD < 0) & (way[:, [2, 3, 0, 1]] * _INWARD < 0)
        retreat = max(clip.draw(self.shrink), 0) * hidden[:, None] * (1 + clip.noise(truth, seconds, 4) / 2)
        errors += _INWARD * is_covered * retreat
        has_slipped = np.column_stack(
            [clip.spells(truth, clip.draw(self.slips) * (1 + 3 * hidden), seconds) for _ in range(4)]
        )
        errors += has_slipped * clip.draw(self.slip_error) * clip.noise(truth, seconds, 4)
        return sides * errors.clip(-_LARGEST_ERROR, _LARGEST_ERROR)


@TRANSFORMS.register_module()
@dataclass(kw_only=True)
class DegradeDetections:
    """Adds further faults to real or simulated detections, each with a probability of ``fault_prob``.

    Args:
        misses: The share of boxes that is lost, singly or for spells of ``spell_seconds``.
        jitter: Further error of each edge, as a share of the side.
        duplicates, duplicate_error: The share of boxes that comes twice, and how far off the copy is.
        clutter, clutter_frames, clutter_logit: False boxes for each real one, their lives and their scores.
        label_changes: The share of boxes whose label is another than the object's usual one.
        score_power, score_factor: Scores become factor * score ** power.
    """

    fault_prob: float = 0.4
    misses: Range = (0.003, 0.15)
    spell_seconds: Range = (0.05, 1.0)
    jitter: Range = (0.002, 0.03)
    duplicates: Range = (0.003, 0.15)
    duplicate_error: Range = (0.06, 0.25)
    clutter: Range = (0.005, 0.4)
    clutter_frames: Range = (1.0, 20.0)
    clutter_logit: Range = (-2.5, 0.3)
    label_changes: Range = (0.003, 0.5)
    score_power: Range = (0.5, 2.0)
    score_factor: Range = (0.45, 1.0)

    def __call__(self, clip: BoxClip) -> BoxClip:
        assert clip.detections is not None
        found = replace(clip.detections, ids=nearest_ids(clip.detections, clip.truth))
        faults = (
            self._miss,
            self._miss_spells,
            self._shake,
            self._duplicate,
            self._clutter,
            self._mislabel,
            self._rescore,
        )
        for fault in faults:
            if clip.happens(self.fault_prob):
                found = fault(clip, found)
        return replace(clip, detections=found)

    def _miss(self, clip: BoxClip, found: Rows) -> Rows:
        return found[clip.random.random(len(found)) > clip.draw(self.misses)]

    def _miss_spells(self, clip: BoxClip, found: Rows) -> Rows:
        return found[~clip.spells(found, clip.draw(self.misses), clip.draw(self.spell_seconds))]

    def _shake(self, clip: BoxClip, found: Rows) -> Rows:
        return _moved(found, clip.draw(self.jitter) * clip.random.standard_normal(found.boxes.shape))

    def _duplicate(self, clip: BoxClip, found: Rows) -> Rows:
        seconds = clip.draw(self.spell_seconds) / 3
        copies = _moved(found, clip.draw(self.duplicate_error) * clip.noise(found, seconds, 4))
        copies = replace(
            copies, scores=found.scores * clip.random.uniform(0.1, clip.random.uniform(0.4, 1), len(found))
        )
        return merged(found, copies[clip.spells(found, clip.draw(self.duplicates), seconds)])

    def _clutter(self, clip: BoxClip, found: Rows) -> Rows:
        random, count, mean_length = clip.random, len(clip.times), clip.draw(self.clutter_frames)
        # An empty scene has its clutter too.
        expected = clip.draw(self.clutter) * max(len(found), 5 * count) / mean_length
        lengths = random.geometric(1 / mean_length, random.poisson(expected))
        sizes = box_sizes(found.boxes) if len(found) else np.array([clip.image_size]) / 10
        sizes = random.choice(sizes, len(lengths)) * np.exp(random.normal(0, 0.3, (len(lengths), 2)))
        centers = random.random((len(lengths), 2)) * clip.image_size
        if len(found) and clip.happens(0.5):
            centers = random.choice(box_centers(found.boxes), len(lengths)) + sizes * random.normal(
                0, (2, 0.4), sizes.shape
            )
        ids = np.arange(len(lengths)).repeat(lengths)
        frames = (
            (random.integers(count, size=len(lengths)) - lengths.cumsum() + lengths // 2)[ids]
            + np.arange(len(ids))
            + 1
        )
        logits = (
            clip.draw(self.clutter_logit)
            + random.normal(0, 0.6, len(lengths))[ids]
            + random.normal(0, 0.4, len(ids))
        )
        boxes = (np.hstack([centers, sizes]) @ TO_CORNERS)[ids]
        clutter = boxes_as_rows(frames, np.full(len(ids), -1), boxes, expit(logits))
        clutter = _moved(clutter, random.normal(0, clip.draw(self.duplicate_error) / 3, boxes.shape))
        return merged(found, clutter[(frames >= 0) & (frames < count)])

    def _mislabel(self, clip: BoxClip, found: Rows) -> Rows:
        kinds = clip.random.integers(1, 4)
        usual = clip.random.integers(kinds, size=found.ids.max(initial=0) + 2)[found.ids]
        is_changed = clip.spells(found, clip.draw(self.label_changes), clip.draw(self.spell_seconds) / 5)
        return replace(found, classes=1 + (usual + is_changed) % max(kinds, 2))

    def _rescore(self, clip: BoxClip, found: Rows) -> Rows:
        factor = clip.draw(self.score_factor) if clip.happens(0.4) else 1
        return replace(found, scores=factor * found.scores ** clip.draw(self.score_power))


def nearest_ids(found: Rows, truth: Rows) -> np.ndarray:
    """For each detection, the id of the true box that it overlaps most, or -1."""
    rows, true_rows, iou = true_overlaps(found, truth)
    ids, order = np.full(len(found), -1), iou.argsort()
    ids[rows[order]] = truth.ids[true_rows[order]]
    return ids


def true_overlaps(found: Rows, truth: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of each detection and true box that overlap, and their IoU."""
    boxes = np.vstack([found.boxes, truth.boxes])
    (own, other), shared = overlaps(np.append(found.frames, truth.frames), boxes)
    iou = shared / (box_areas(boxes)[own] + box_areas(boxes)[other] - shared)
    is_mixed = (own < len(found)) & (other >= len(found))
    return own[is_mixed], other[is_mixed] - len(found), iou[is_mixed]


def _moved(rows: Rows, errors: np.ndarray) -> Rows:
    sides = np.tile(box_sizes(rows.boxes), 2)
    return replace(rows, boxes=rows.boxes + sides * errors.clip(-_LARGEST_ERROR, _LARGEST_ERROR))


def _suppressed(found: Rows, nms_iou: float) -> Rows:
    (own, other), shared = overlaps(found.frames, found.boxes)
    areas, ranks = box_areas(found.boxes), found.scores.argsort(kind="stable").argsort()
    is_beaten = (shared > nms_iou * (areas[own] + areas[other] - shared)) & (ranks[own] < ranks[other])
    return found[np.setdiff1d(np.arange(len(found)), own[is_beaten])]
