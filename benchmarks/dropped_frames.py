"""Two frames in three dropped at random, against every third frame. The tracker gets the true times."""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from support import add_data_options, chosen_sources, print_header, print_row

from mottrack_plugin import Tracker
from mottrack_plugin.apis.replay import Clip, record
from mottrack_plugin.evaluation.classes import class_rules
from mottrack_plugin.evaluation.files import count, write_tracks
from mottrack_plugin.evaluation.official import summarize
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.pipeline import Pipeline

STRIDE = 3


def thinned(clip: Clip, seeds: int) -> list[Clip]:
    """The ``STRIDE`` evenly spaced choices of frames, and then a random one of as many for each seed."""
    numbers = np.array(list(clip.frames))
    even = [numbers[first::STRIDE] for first in range(STRIDE)]
    random = [
        np.sort(np.random.default_rng(seed).choice(numbers, len(even[0]), False)) for seed in range(seeds)
    ]
    return [
        replace(clip, frames={number: replace(clip.frames[number], warp=None) for number in kept.tolist()})
        for kept in even + random
    ]


def follow_cameras(pipeline: Pipeline, clips: list[Clip]) -> None:
    """Give each choice of one video's frames the camera's motion between them. Each image is read once."""
    followers = [pipeline.with_settings({}) for _ in clips]
    for number in sorted({number for clip in clips for number in clip.frames}):
        image = read_image(clips[0].sequence.images[number])
        for follower, clip in zip(followers, clips, strict=True):
            if number in clip.frames:
                follower.follow_camera(clip.frames[number], image)


def hota_on_kept_frames(pipeline: Pipeline, clip: Clip) -> float:
    sequence = clip.sequence
    pipeline.reset(sequence.frame_rate)
    tracks = {number: pipeline.tracker.update(found) for number, found in clip.frames.items()}
    with TemporaryDirectory() as folder:
        write_tracks(Path(folder) / "tracks.txt", sequence, tracks)
        results = sequence.read_results(Path(folder) / "tracks.txt")
    truth = sequence.read_ground_truth()
    compared = class_rules(sequence, None).compare(truth[np.isin(truth.frames, list(tracks))], results)
    return summarize({sequence.name: count(compared)})["combined"]["HOTA"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    parser.add_argument("--tracker", choices=["fusion", "motion"], default="motion")
    parser.add_argument("--no-camera", action="store_true", help="follow no background, as without frames")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    # The camera's motion depends on which frames are kept, so it is left for later.
    recorder = Tracker(tracker=args.tracker, compensate_camera=False)
    pipeline = recorder.pipeline.with_settings({"compensate_camera": True})
    print_header("HOTA, evenly spaced", "At random", "Change", "Its range over the seeds")
    for source in chosen_sources(args):
        clips = thinned(record(recorder, source, args.split), args.seeds)
        if clips[0].sequence.images and not args.no_camera:
            follow_cameras(pipeline, clips)
        hotas = np.array([hota_on_kept_frames(pipeline, clip) for clip in clips])
        even, random = hotas[:STRIDE].mean(), hotas[STRIDE:]
        spread = f"{random.min() - even:+.2f} to {random.max() - even:+.2f}"
        print_row(source.name, even, random.mean(), f"{random.mean() - even:+.2f}", spread)


if __name__ == "__main__":
    main()
