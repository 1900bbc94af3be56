"""Playing the tracker over a labelled clip, and saying what it should have decided in each frame."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..datasets.simulation.clip import BoxClip
from ..pipeline import Pipeline
from ..structures import Detections
from ..structures.boxes import TO_CENTER_AND_SIZE, highest
from ..tracking.learned import LearnedCue
from ..tracking.learned.cue import Survey
from ..tracking.learned.interface import PAIR_IOU, Targets
from ..tracking.motion.trail import sides_of
from .identities import NOBODY, identify

# A track's identity is a vote among its detections, which fades with this time constant while they are
# clear. So it outlasts a crossing, and a swap should be undone while it is fresh.
_VOTE_SECONDS = 0.3
# What the vote of a false or an unclear detection counts.
_LEAST_WEIGHT = 0.1
# Of several tracks with one identity, the one that has seen most of it should go on, as HOTA has it. A lost
# track's claim fades with this time constant, and a tentative one's counts so much.
_CLAIM_SECONDS, _TENTATIVE_WEIGHT = 3.0, 0.05
# A tentative track has followed an object last only if no confirmed one saw it within so long.
_CONFIRMED_LEAD_SECONDS = 1.0
# A lost track is worth keeping if its object is detected within so long.
_RETURN_SECONDS = 3.0


class Lesson(NamedTuple):
    """The ``Inputs`` and the ``Targets`` of the association network, or those of the mending network."""

    inputs: Any
    targets: Any


def play(pipeline: Pipeline, clip: BoxClip) -> tuple[list[Lesson], float]:
    """A lesson for each frame that the network was asked about, and the share of matches that were wrong."""
    pipeline.reset(clip.frame_rate)
    cue = next(each for each in pipeline.tracker.parts if isinstance(each, LearnedCue))
    frames = [pipeline.filter(each) for each in clip.frames()]
    teacher, verdicts = Teacher(clip, frames), [np.ones(1)]
    lessons: list[Lesson] = []
    for number, detections in enumerate(frames):
        cue.latest = None
        pipeline.tracker.update(detections)
        if cue.latest is not None:
            lessons.append(Lesson(cue.latest.inputs, teacher.targets(number, cue.latest)))
            verdicts.append(lessons[-1].targets.follows[cue.latest.chosen])
    return lessons, float(np.mean(np.concatenate(verdicts) == 0))


class Teacher:
    """Its tables have a column for each object, and a last one for ``NOBODY``, who has no true box."""

    def __init__(self, clip: BoxClip, frames: list[Detections]) -> None:
        truth = replace(clip.truth, ids=np.unique(clip.truth.ids, return_inverse=True)[1])
        self.times, self.shown = clip.times, identify(replace(clip, truth=truth), frames)
        shape = (len(frames), truth.ids.max(initial=-1) + 2)
        self.positions, self.counts = np.full((*shape, 4), np.nan), np.ones(shape)
        self.positions[truth.frames, truth.ids] = truth.boxes @ TO_CENTER_AND_SIZE
        self.counts[truth.frames, truth.ids] = np.where(truth.scores != 0, 1, np.nan)
        self.is_detected = np.zeros(shape, dtype=bool)
        for number, shown in enumerate(self.shown):
            self.is_detected[number, shown.identities] = shown.identities != NOBODY
        detected_at = np.where(self.is_detected, clip.times[:, None], np.inf)
        self.next_detected = np.minimum.accumulate(detected_at[::-1])[::-1]
        # A track's key is the serial number of its first detection, so each detection has a row.
        self.first_keys = np.cumsum([0, *map(len, frames)])
        self.votes, self.sightings = np.zeros((2, self.first_keys[-1], shape[1]), dtype=np.float32)
        self.last_shown = np.concatenate([each.identities for each in self.shown])
        self.last_seen = clip.times.repeat(np.diff(self.first_keys))

    def targets(self, number: int, survey: Survey) -> Targets[np.ndarray]:
        is_same, follows, owned = self._match_targets(number, survey)
        matched_offsets, matched_counts, is_object = self._detection_targets(number, survey, is_same == 1)
        missed_offsets, missed_counts, returns = self._miss_targets(number, survey, owned)
        self._vote(
            number, survey.keys[survey.inputs.rows[survey.chosen]], survey.inputs.columns[survey.chosen]
        )
        return Targets(
            is_same,
            follows,
            matched_offsets,
            matched_counts,
            missed_offsets,
            missed_counts,
            returns,
            is_object,
        )

    def _match_targets(self, number: int, survey: Survey) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The third is each track's object, unless another track has a higher claim to it."""
        votes, last_seen = self.votes[survey.keys], self.last_seen[survey.keys]
        identities = votes.argmax(axis=1)
        claims = self.sightings[survey.keys, identities]
        claims = claims * np.exp((last_seen - self.times[number]) / _CLAIM_SECONDS)
        claims *= np.where(survey.is_confirmed, 1, _TENTATIVE_WEIGHT)
        is_owner = _is_strongest(identities, claims)
        identities[identities == votes.shape[1] - 1] = NOBODY
        owned, latest = np.where(is_owner, identities, NOBODY), self.last_shown[survey.keys]

        shown, rows = self.shown[number], survey.inputs.rows
        recency = 1 + last_seen + _CONFIRMED_LEAD_SECONDS * survey.is_confirmed
        is_same = _best_claims(survey, identities, claims, shown.identities)
        follows = _best_claims(survey, latest, recency, shown.identities)
        # Which of two boxes of its own object a track takes is no matter.
        copied = shown.copied[survey.inputs.columns]
        is_copy = (copied != NOBODY) & (copied == owned[rows])
        return (
            np.where(is_copy, np.nan, is_same),
            np.where(is_copy & (copied == latest[rows]), np.nan, follows),
            owned,
        )

    def _detection_targets(
        self, number: int, survey: Survey, is_same: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, columns, chosen = survey.inputs.rows, survey.inputs.columns, survey.chosen
        shown, matched, taken = self.shown[number], rows[chosen], columns[chosen]
        # An object whose track could have taken this detection must not get a second id.
        counts, is_new = self.counts[number, shown.identities], np.ones(len(shown.identities))
        is_new[columns[is_same & survey.is_confirmed[rows]]] = 0
        offsets, matched_counts = np.full((len(rows), 4), np.nan), np.full(len(rows), np.nan)
        offsets[chosen] = self._offsets(number, shown.identities[taken], survey.positions[matched])
        matched_counts[chosen] = counts[taken] * np.maximum(is_new[taken], survey.is_confirmed[matched])
        is_object = counts * is_new * shown.is_right
        is_object[taken] = np.nan
        return offsets, matched_counts, is_object

    def _miss_targets(
        self, number: int, survey: Survey, owned: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        offsets, matched = self._offsets(number, owned, survey.positions), survey.inputs.rows[survey.chosen]
        # An object that was detected is reported by whichever track took that detection.
        counts = self.counts[number, owned] * ~self.is_detected[number, owned]
        returns = (self.next_detected[number, owned] - self.times[number] <= _RETURN_SECONDS).astype(float)
        # Near the clip's end, nobody knows what returns.
        if self.times[-1] - self.times[number] < min(_RETURN_SECONDS, self.times[-1] / 2):
            returns[:] = np.nan
        offsets[matched] = counts[matched] = returns[matched] = np.nan
        return offsets, counts, returns

    def _offsets(self, number: int, identities: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (self.positions[number, identities] - predicted) / sides_of(predicted)

    def _vote(self, number: int, keys: np.ndarray, taken: np.ndarray) -> None:
        shown, _, clearness, _ = self.shown[number]
        weights = np.maximum(clearness, _LEAST_WEIGHT)
        seconds = self.times[number] - self.times[max(number - 1, 0)]
        self.votes[keys] *= np.exp(-weights[taken, None] * seconds / _VOTE_SECONDS)
        for table in (self.votes, self.sightings):
            table[keys, shown[taken]] += weights[taken]
            table[self.first_keys[number] + np.arange(len(shown)), shown] = weights
        self.last_seen[keys] = self.times[number]
        self.last_shown[keys] = np.where(shown[taken] == NOBODY, self.last_shown[keys], shown[taken])


def _best_claims(survey: Survey, identities: np.ndarray, claims: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Which pairs join a detection to the track of its identity that has the highest claim."""
    rows, columns = survey.inputs.rows, survey.inputs.columns
    # A false track may go on with a false detection that overlaps it by a half.
    is_same = (identities[rows] == shown[columns]) & (
        (shown[columns] != NOBODY) | (survey.inputs.pairs[:, PAIR_IOU] > 0)
    )
    return is_same & _is_strongest(columns, claims[rows] * is_same)


def _is_strongest(groups: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    return strengths == highest(groups, strengths, groups.max(initial=0) + 1)[groups]
