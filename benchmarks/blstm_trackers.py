"""The starter scorer's trackers on one set of detections: scores, and association time against greedy's."""

import argparse
from dataclasses import replace

import numpy as np
from support import SCORES, add_data_options, headline, load_clips, print_header, print_row

from mottrack_plugin.apis.replay import Clip, replay
from mottrack_plugin.config_files import tracker_config
from mottrack_plugin.pipeline import Pipeline


def shuffled(clip: Clip, random: np.random.Generator) -> Clip:
    """The clip with the features mixed up among each frame's detections."""
    frames = {
        number: replace(found, features=found[random.permutation(len(found))].features)
        for number, found in clip.frames.items()
    }
    return replace(clip, frames=frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    blstm = tracker_config("blstm")
    clips, random = load_clips(parser.parse_args()), np.random.default_rng(0)
    rows = {
        "greedy assignment": (blstm | {"assignment": "greedy"}, clips),
        "Hungarian assignment": (blstm | {"assignment": "hungarian"}, clips),
        "`blstm-mht`": (tracker_config("blstm-mht"), clips),
        "`blstm`, features shuffled": (blstm, [shuffled(each, random) for each in clips]),
        "`blstm`, gaps of 20 filled": (blstm | {"fill_gaps": 20}, clips),
    }
    print_header("Delay", *SCORES, "Time against greedy")
    times = []
    for name, (settings, inputs) in rows.items():
        pipeline = Pipeline(settings)
        summary = replay(pipeline, inputs)
        times.append(summary["seconds"])
        print_row(name, pipeline.tracker.delay, *headline(summary), times[-1] / times[0])


if __name__ == "__main__":
    main()
