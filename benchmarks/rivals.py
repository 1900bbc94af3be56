"""Our trackers and the rivals on the same detections: scores, and time for a frame without features."""

import argparse
import time
from collections import defaultdict
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from rival_trackers import add_environment_option, start_rivals, use_environment
from support import SCORES, add_data_options, chosen_sources, headline, load_clips, print_header, print_row
from tqdm import tqdm

from mottrack_plugin.apis.replay import Clip, score_tracks
from mottrack_plugin.config_files import tracker_config
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.mot_text import Rows
from mottrack_plugin.perception.scorers import OWN
from mottrack_plugin.pipeline import Pipeline
from mottrack_plugin.structures import Detections, Tracks
from mottrack_plugin.structures.detections import EMBEDDING
from mottrack_plugin.tracking.filtering import DetectionFilter
from mottrack_plugin.tracking.gaps import GapFiller

FILLED_GAP = 20


def race(
    ours: dict[str, Pipeline], clip: Clip, rows: Rows, with_frames: bool, seconds: dict[str, float]
) -> dict[str, list[Tracks]]:
    """Every tracker takes each frame in turn. Reading the image is not timed; the camera's motion is."""
    rate = clip.sequence.frame_rate
    rivals, outputs = start_rivals(rate, with_frames), defaultdict(list)
    # Some rivals refuse scores outside 0..1, so all get ours.
    scale_scores = DetectionFilter(min_score=0)
    for pipeline in ours.values():
        pipeline.reset(rate)
    for frame, (number, described) in enumerate(tqdm(clip.frames.items(), mininterval=10), start=1):
        image, here = read_image(clip.sequence.images[number]) if with_frames else None, rows.at(number)
        for name, pipeline in ours.items():
            start = time.perf_counter()
            outputs[name].append(pipeline.tracker.update(pipeline.follow_camera(described, image)))
            seconds[name] += time.perf_counter() - start
        scaled = scale_scores(Detections.of(here.boxes, here.scores, here.classes - 1))
        if with_frames:
            scaled.features[EMBEDDING] = embeddings(described, len(here))[scaled.index]
        for name, update in rivals.items():
            own_copy, start = deepcopy(scaled), time.perf_counter()
            ids, boxes = update(own_copy, image)
            seconds[name] += time.perf_counter() - start
            scores, labels, unknown = np.ones(len(ids)), np.zeros_like(ids), np.full(len(ids), -1)
            outputs[name].append(Tracks(frame, ids, boxes, scores, labels, unknown, time=frame / rate))
    return outputs


def embeddings(described: Detections, count: int) -> np.ndarray:
    """Our scorer's, for each of the frame's rows. A box that is too weak for us gets a blank one."""
    rows = np.ones((count, described.features[OWN].shape[1]), dtype=np.float32)
    rows[described.index] = described.features[OWN]
    return rows


def filled(output: list[Tracks]) -> list[Tracks]:
    filler = GapFiller(FILLED_GAP)
    return [*map(filler.push, output), *filler.flush()][-len(output) :]


def score(clips: list[Clip], outputs: list[list[Tracks]]) -> dict[str, Any]:
    pairs = zip(clips, outputs, strict=True)
    return score_tracks((clip.sequence, dict(zip(clip.frames, each, strict=True))) for clip, each in pairs)


def plot(points: dict[str, tuple[float, float]], ours: set[str], path: Path) -> None:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="ms for a frame, features aside", ylabel="HOTA, online")
    for name, point in sorted(points.items(), key=lambda each: -each[1][1]):
        # The colours repeat after ten, so the shape tells those rivals apart.
        marker = "*" if name in ours else "s" if "embeddings" in name else "o"
        axes.scatter(*point, s=140 if name in ours else 50, marker=marker, label=name.replace("`", ""))
    figure.legend(loc="outside right upper")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    add_environment_option(parser)
    parser.add_argument("--plot", type=Path, help="also draw HOTA against time here")
    args = parser.parse_args()
    use_environment(args.rivals)
    sources = chosen_sources(args)
    with_frames = all(getattr(each.footage, "images", None) for each in sources)
    ours = {f"`{name}`": Pipeline(tracker_config(name)) for name in ("fusion", "motion")}
    if with_frames:
        ours["`fusion` without appearance"] = ours["`fusion`"].with_settings({"appearance": False})
    clips, seconds = load_clips(args, "fusion"), defaultdict[str, float](float)
    races = [
        race(ours, clip, rows, with_frames, seconds)
        for clip, source in zip(clips, sources, strict=True)
        if (rows := source.read_detections()) is not None
    ]

    print_header(*SCORES, f"HOTA, gaps of {FILLED_GAP} filled", "ms", "HOTA by video")
    points = {}
    for name, total in seconds.items():
        outputs = [each[name] for each in races]
        online, offline = score(clips, outputs), score(clips, [*map(filled, outputs)])
        points[name] = (1e3 * total / sum(len(each.frames) for each in clips), online["combined"]["HOTA"])
        by_video = " ".join(f"{each['HOTA']:.1f}" for each in online["sequences"].values())
        print_row(name, *headline(online), offline["combined"]["HOTA"], points[name][0], by_video)
    if args.plot:
        plot(points, set(ours), args.plot)


if __name__ == "__main__":
    main()
