"""The starter scorer's trackers on one set of detections: scores, and association time against greedy's."""

import argparse
from functools import partial

import numpy as np
from mmdet.registry import MODELS
from replay import SCORES, add_data_options, headline, load_clips, print_header, print_row, replay, shuffled

from mottrack_plugin.config_files import tracker_config


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    blstm = tracker_config("blstm")
    clips = load_clips(parser.parse_args(), MODELS.build(blstm))
    rows = {
        "greedy assignment": (blstm | {"assignment": "greedy"}, None),
        "Hungarian assignment": (blstm | {"assignment": "hungarian"}, None),
        "`blstm-mht`": (tracker_config("blstm-mht"), None),
        "`blstm`, features shuffled": (blstm, partial(shuffled, random=np.random.default_rng(0))),
        "`blstm`, gaps of 20 filled": (blstm | {"fill_gaps": 20}, None),
        "`motion`": (tracker_config("motion"), None),
    }
    print_header("Delay", *SCORES, "Time against greedy")
    times = []
    for name, (settings, alter) in rows.items():
        tracker = MODELS.build(settings)
        summary = replay(tracker, clips, alter)
        times.append(summary["seconds"])
        print_row(name, tracker.delay, *headline(summary), times[-1] / times[0])


if __name__ == "__main__":
    main()
