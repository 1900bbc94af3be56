"""Time the compact scorer on all pairs of a crowd, features aside, and how that grows with the crowd."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from mottrack_plugin.association.records import Detections, View
from support import median_seconds, print_header, print_row

from mottrack_plugin.models import BilinearLSTMTracker

CROWDS = (100, 200, 400)
ROUNDS = 40


def scoring_job(count: int) -> Callable[[], object]:
    """Scores ``count`` tracks against as many detections, with no gate to spare any pair."""
    random = np.random.default_rng(0)
    tracker = BilinearLSTMTracker(device="cpu")
    corners = random.uniform(0, (1800, 900), (count, 2))
    features = random.random((count, tracker.scorer.encoder.out_channels), dtype=np.float32)
    detections = replace(
        Detections.of_boxes(np.hstack([corners, np.add(corners, (40, 100))])), embeddings=features
    )
    tracker.update(detections, View((1920, 1080), embedder=tracker.scorer.encoder.fingerprint()))
    tracker.table.advance()
    rows, columns = np.indices((count, count)).reshape(2, -1)
    everyone = np.ones(count, dtype=bool)
    return partial(tracker.log_odds, tracker.table, tracker.describe(detections), (rows, columns), everyone)


def main() -> None:
    medians = [*median_seconds({str(count): scoring_job(count) for count in CROWDS}, ROUNDS).values()]
    print_header("ms", "Time against the first", "Pairs against the first")
    for count, median in zip(CROWDS, medians, strict=True):
        print_row(f"{count} x {count}", 1e3 * median, median / medians[0], (count // CROWDS[0]) ** 2)


if __name__ == "__main__":
    main()
