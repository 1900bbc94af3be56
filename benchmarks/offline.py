"""What hindsight adds: to our tracker, step by step, and to the result files of other trackers."""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from typing import Any

from rival_trackers import add_environment_option, use_environment
from rivals import FILLED_GAP, filled, race, score
from support import SCORES, add_data_options, chosen_sources, headline, load_clips, print_header, print_row

from mottrack_plugin import Tracklets, mend
from mottrack_plugin.apis.replay import Clip
from mottrack_plugin.config_files import tracker_config
from mottrack_plugin.perception.scorers import OWN
from mottrack_plugin.pipeline import Pipeline
from mottrack_plugin.pipeline.mending import STEPS, build_mender
from mottrack_plugin.structures import Tracks
from mottrack_plugin.structures.recording import Recording

VARIANTS: dict[str, dict[str, Any]] = {
    "Offline": {},
    "Without cutting": dict(steps=STEPS[1:]),
    "Without cutting and linking": dict(steps=STEPS[2:]),
    "Without filling": dict(steps=(*STEPS[:2], STEPS[3])),
    "Without smoothing": dict(smooth_boxes=False),
}


def track(pipeline: Pipeline, clip: Clip) -> tuple[list[Tracks], Tracklets, float]:
    """The online result, what ``track --offline`` keeps of it, and the seconds of association."""
    pipeline.reset(clip.sequence.frame_rate)
    output, recording, seconds = [], Recording(), 0.0
    for found in clip.frames.values():
        recording.expect(found, OWN)
        start = time.perf_counter()
        output.append(pipeline.tracker.update(found))
        seconds += time.perf_counter() - start
        recording.settle(output[-1])
    return output, recording.tracklets(), seconds


def our_tracker(clips: list[Clip]) -> None:
    pipeline = Pipeline(tracker_config("fusion"))
    online, recorded, seconds = zip(*(track(pipeline, clip) for clip in clips), strict=True)
    print_header(*SCORES, "Time of mending / of association")
    print_row("Online", *headline(score(clips, list(online))), "")
    for name, settings in VARIANTS.items():
        mender, start = build_mender(settings), time.perf_counter()
        outputs = [list(mender(each).by_frame()) for each in recorded]
        share = (time.perf_counter() - start) / sum(seconds)
        print_row(name, *headline(score(clips, outputs)), share)


def as_a_file(output: list[Tracks], clip: Clip) -> list[Tracks]:
    """Mended from ids and boxes alone. A rival does not say which of its boxes were detected."""
    given = [replace(each, detection_index=0 * each.ids) for each in output]
    return list(mend(given, image_size=clip.sequence.image_size).by_frame())


def other_trackers(clips: list[Clip], args: argparse.Namespace) -> None:
    use_environment(args.rivals)
    races = [
        race({}, clip, rows, False, defaultdict(float))
        for clip, source in zip(clips, chosen_sources(args), strict=True)
        if (rows := source.read_detections()) is not None
    ]
    print_header("HOTA online", f"Gaps of {FILLED_GAP} filled", "Mended")
    for name in races[0]:
        outputs = [each[name] for each in races]
        results = outputs, [*map(filled, outputs)], [*map(as_a_file, outputs, clips)]
        print_row(name, *(score(clips, each)["combined"]["HOTA"] for each in results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    add_environment_option(parser)
    parser.add_argument("--with-rivals", action="store_true", help="also mend their results, without frames")
    args = parser.parse_args()
    our_tracker(clips := load_clips(args, "fusion"))
    if args.with_rivals:
        other_trackers(clips, args)


if __name__ == "__main__":
    main()
