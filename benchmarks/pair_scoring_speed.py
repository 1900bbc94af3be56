"""Time the compact scorer on all pairs of a crowd, features aside, and how that grows with the crowd."""

from collections.abc import Callable
from functools import partial

import numpy as np
from support import median_seconds, print_header, print_row, scorer_of

from mottrack_plugin import Tracker
from mottrack_plugin.structures import Detections

CROWDS = (100, 200, 400)
ROUNDS = 40


def scoring_job(count: int) -> Callable[[], object]:
    """Scores ``count`` tracks against as many detections, with no gate to spare any pair."""
    random = np.random.default_rng(0)
    blstm = Tracker(tracker="blstm", device="cpu")
    scorer, tracker = scorer_of(blstm), blstm.pipeline.tracker
    corners = random.uniform(0, (1800, 900), (count, 2))
    features = random.random((count, scorer.model.encoder.out_channels), dtype=np.float32)
    detections = Detections.of(
        np.hstack([corners, np.add(corners, (40, 100))]),
        features={scorer.name: scorer.project(features)},
        image_size=(1920, 1080),
    )
    tracker.update(detections)
    tracker.life_cycle.advance(tracker.table, tracker.clock.tick(None, is_detected=True))
    rows, columns = np.indices((count, count)).reshape(2, -1)
    return partial(scorer.log_odds, tracker.table, detections, (rows, columns), "joint")


def main() -> None:
    medians = [*median_seconds({str(count): scoring_job(count) for count in CROWDS}, ROUNDS).values()]
    print_header("ms", "Time against the first", "Pairs against the first")
    for count, median in zip(CROWDS, medians, strict=True):
        print_row(f"{count} x {count}", 1e3 * median, median / medians[0], (count // CROWDS[0]) ** 2)


if __name__ == "__main__":
    main()
