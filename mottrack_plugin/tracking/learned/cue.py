"""Asking the association network about a frame, and noting its answers in the table."""

import math
from dataclasses import dataclass

import numpy as np
from mmdet.registry import TASK_UTILS

from ...structures import Detections
from ...structures.boxes import Pairs, highest
from ..cues import Cue
from ..cues.appearance import Scorers
from ..motion import TrailMotion
from ..motion.trail import sides_of
from ..part import option
from ..table import TrackTable
from .appearance import Appearance
from .features import Crowding, detection_features, pair_features, track_features
from .interface import APPEARANCE_FEATURES, PAIR_FEATURES, TRACK_FEATURES, Decisions, Inputs, Network
from .statistics import SceneStatistics

# The time constant of a track's running means, and the least weight of what came before.
_MEAN_SECONDS, _LEAST_KEPT = 0.5, 0.7
# No feature of a usable box is larger, and the network has seen none that is.
_LARGEST_FEATURE = 200
# No reported side is less than this share of the predicted one.
SMALLEST_SIDE = 0.05
BIRTH_ODDS, _COLUMN, _COVERED, _HIDDEN = "birth_odds", "column", "covered", "hidden"


@dataclass
class Survey:
    """One frame as the network saw it. ``chosen`` are the pairs that were then matched, and the other
    arrays are of the predicted tracks."""

    inputs: Inputs[np.ndarray]
    decisions: Decisions[np.ndarray]
    keys: np.ndarray
    is_confirmed: np.ndarray
    positions: np.ndarray
    chosen: np.ndarray


@TASK_UTILS.register_module()
@dataclass(kw_only=True)
class LearnedCue(Cue):
    """Adds the network's log-odds of a match, and ``match_bias``. It leaves the network's other answers for
    ``LearnedRule`` and ``LearnedReporter``, in the columns ``report_odds``, ``report_boxes`` and
    ``return_odds``, and in the detections' feature ``birth_odds``.

    Args:
        match_bias: Raising it lets tracks take more doubtful boxes.
        match_weight: A factor on the log-odds, against any further cues.
        appearance: Whether to read the embeddings, or the frames, that come with the detections.
        appearance_weight: A factor on their evidence. With 0 they are not read either.
        strong_score: The appearance of weaker detections is not remembered.
    """

    network: Network
    motion: TrailMotion
    scorers: Scorers | None = None
    match_bias: float = option(0.0, -math.inf, search=(-2.0, 3.0))
    match_weight: float = option(1.0)
    appearance: bool = True
    appearance_weight: float = option(1.0, search=(0.2, 2.5))
    strong_score: float = option(high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.uses_scorer = self.appearance and self.appearance_weight > 0
        self.latest: Survey | None = None
        self._scene = SceneStatistics()
        self._appearance = Appearance(self.scorers, self.strong_score) if self.uses_scorer else None

    def survey(self, table: TrackTable, detections: Detections, pairs: Pairs) -> None:
        crowding = Crowding.of(detections)
        inputs = self._inputs(table, detections, pairs, crowding)
        decisions = self.network.decide(inputs)
        positions = table.state["position"].copy() if len(table) else np.zeros((0, 4))
        self.latest = Survey(inputs, decisions, table.keys, table.ids > 0, positions, pairs[0][:0])
        detections.features |= {
            BIRTH_ODDS: decisions.birth_odds,
            _COLUMN: np.arange(len(detections)),
            _COVERED: crowding.covered,
            _HIDDEN: crowding.hidden,
        }

    def score(self, table: TrackTable, detections: Detections, pairs: Pairs) -> np.ndarray:
        assert self.latest is not None
        # A rule may propose further pairs afterwards. It only asks whether they are barred.
        if pairs[0] is not self.latest.inputs.rows:
            return np.zeros(len(pairs[0]))
        return self.match_weight * self.latest.decisions.match_odds.astype(float) + self.match_bias

    def start(self, detections: Detections) -> dict[str, np.ndarray]:
        features = detections.features
        return ({} if self._appearance is None else self._appearance.start(detections)) | {
            "report_odds": features[BIRTH_ODDS].copy(),
            "report_boxes": detections.boxes.copy(),
            "return_odds": np.zeros(len(detections), dtype=np.float32),
            "mean_score": detections.scores.copy(),
            "best_score": detections.scores.copy(),
            "hit_rate": np.ones(len(detections)),
            "covered": features[_COVERED].copy(),
            "hidden": features[_HIDDEN].copy(),
            "mean_crowding": features[_COVERED].copy(),
        }

    def update(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        survey, columns = self.latest, detections.features[_COLUMN]
        assert survey is not None
        partners = np.full(len(table), -1)
        partners[rows] = columns
        survey.chosen = np.flatnonzero(partners.take(survey.inputs.rows) == survey.inputs.columns)
        predicted = survey.positions.take(rows, axis=0)
        offsets = (self.motion.measure(detections.boxes) - predicted) / sides_of(predicted)
        self._note_decisions(table, survey, rows, offsets)
        self._scene.add(table, rows, detections, offsets, len(survey.inputs.detections))
        self._update_means(table, rows, detections)
        if self._appearance is not None:
            self._appearance.update(table, rows, detections, columns, detections.features[_HIDDEN])

    def _inputs(
        self, table: TrackTable, detections: Detections, pairs: Pairs, crowding: Crowding
    ) -> Inputs[np.ndarray]:
        appearance = np.zeros((len(pairs[0]), APPEARANCE_FEATURES), dtype=np.float32)
        if (
            self._appearance is not None
            and (terms := self._appearance.features(table, detections, pairs)) is not None
        ):
            appearance += self.appearance_weight * terms
        tracks, of_pairs = (np.zeros((0, each), dtype=np.float32) for each in (TRACK_FEATURES, PAIR_FEATURES))
        explained = np.zeros(0)
        if len(table):
            displacements = self.motion.displacements(table)
            features, iou = pair_features(table, detections, pairs, self.motion, displacements)
            of_pairs = joined_features(features)
            explained = highest(pairs[0], iou, len(table))[(table.misses == 1) & (table.ids > 0)]
        # After a cut or a jolt, few tracks overlap a detection. One imagined track steadies the mean.
        of_frame = (4 * (explained.sum() + 0.75) / (len(explained) + 1) - 3, 2 / (1 + len(explained)) ** 0.5)
        scene = np.array([*self._scene.features(table, self.motion), *of_frame], dtype=np.float32)
        if len(table):
            tracks = joined_features(track_features(table, detections, displacements, self._scene), scene)
        of_detections = joined_features(detection_features(detections, crowding, self._scene), scene)
        return Inputs(tracks, of_detections, of_pairs, appearance, *pairs)

    def _note_decisions(
        self, table: TrackTable, survey: Survey, rows: np.ndarray, offsets: np.ndarray
    ) -> None:
        decisions = survey.decisions
        own = survey.chosen[decisions.match_odds.take(survey.chosen) + self.match_bias > 0]
        matched = survey.inputs.rows.take(own)
        odds, reported = decisions.missed_odds.copy(), decisions.missed_offsets.astype(float)
        # The network knows nothing of matches that it would not make. Those are reported as detected.
        odds[rows], reported[rows] = np.inf, offsets
        odds[matched] = decisions.matched_odds.take(own)
        reported[matched] = decisions.matched_offsets.take(own, axis=0)
        np.maximum(reported[:, 2:], SMALLEST_SIDE - 1, out=reported[:, 2:])
        boxes = self.motion.to_boxes(survey.positions + reported * sides_of(survey.positions))
        table.state |= {"report_odds": odds, "report_boxes": boxes, "return_odds": decisions.return_odds}

    def _update_means(self, table: TrackTable, rows: np.ndarray, detections: Detections) -> None:
        state, features = table.state, detections.features
        share = 1 - max(math.exp(-table.step.seconds / _MEAN_SECONDS), _LEAST_KEPT)
        state["hit_rate"] *= 1 - share
        state["hit_rate"][rows] += share
        state["mean_score"][rows] += share * (detections.scores - state["mean_score"][rows])
        np.maximum(state["best_score"], state["mean_score"], out=state["best_score"])
        state["mean_crowding"][rows] += share * (features[_COVERED] - state["mean_crowding"][rows])
        state["covered"][rows], state["hidden"][rows] = features[_COVERED], features[_HIDDEN]


def joined_features(features: list[np.ndarray], shared: np.ndarray | None = None) -> np.ndarray:
    """One array of these columns and blocks of columns, with the ``shared`` ones at the end of each row."""
    blocks = [each[:, None] if each.ndim == 1 else each for each in features]
    if shared is not None:
        blocks.append(shared[None].repeat(len(blocks[0]), axis=0))
    joined = np.concatenate(blocks, axis=1, dtype=np.float32)
    return np.minimum(np.maximum(joined, -_LARGEST_FEATURE, out=joined), _LARGEST_FEATURE, out=joined)
