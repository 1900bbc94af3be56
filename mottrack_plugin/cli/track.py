"""Track videos, folders of videos or images, MOTChallenge sequences, cameras and streams."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import Failures, require_range
from ..formats.outputs import Origin, OutputGuard
from .output_options import add_result_options, announce, named_weights, result_files, tracking_inputs
from .tracker_options import add_settings_option, add_tracker_options, tracker_from

if TYPE_CHECKING:
    from ..formats.sources import Remote, Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a video, a sequence, a folder of those or of images, a camera's number, or an rtsp:// or "
        "http:// address",
    )
    add_result_options(parser)
    add_tracker_options(parser)
    parser.add_argument("--classes", nargs="+", metavar="NAME", help="keep only these, by name or number")
    parser.add_argument("--births", metavar="public|FILE|DIR", help="start tracks only at these boxes")
    parser.add_argument("--offline", action="store_true", help="mend the tracks with the whole video in view")
    add_settings_option(parser, "change the settings of --offline", "--set-offline")
    parser.add_argument(
        "--detect-every", type=int, default=1, metavar="N", help="and predict the frames between"
    )
    parser.add_argument("--resume", action="store_true", help="skip the videos that are finished")
    parser.add_argument(
        "--reconnect-seconds", type=float, default=60.0, metavar="S", help="how long a break may last (60)"
    )


def run(args: argparse.Namespace) -> None:
    from ..apis.ranks import Rank
    from ..formats.source_names import find_all_sources

    require_range("--reconnect-seconds", args.reconnect_seconds, 0)
    rank, failures = Rank.of_this_process(), Failures()
    with rank.ending_together():
        # A mistyped path or a refused output should not have to wait for torch.
        sources = find_all_sources(args.sources, args.detections, args.births, failures)
        if rank.number:
            failures = Failures()  # The first process reports the sources that cannot be opened.
        failures.expect(len(sources))
        args.device = rank.device(args.device)
        _track(args, sources, rank.share(sources), failures)
        failures.raise_any()


def _track(
    args: argparse.Namespace, every: list["Source | Remote"], own: list["Source | Remote"], failures: Failures
) -> None:
    from ..formats.sources import Source

    files, inputs = result_files(args), [*tracking_inputs(args, every), *named_weights(args.set_offline)]
    guard = OutputGuard(
        files.planned(each for each in own if isinstance(each, Source)), inputs, args.overwrite
    )

    def is_finished(guard: OutputGuard, paths: list[Path]) -> bool:
        if is_skipped := args.resume and all(map(guard.has_written, paths)):
            print(f"{paths[0].stem}: is finished already", file=sys.stderr)
        return is_skipped

    def guard_download(outputs: dict[Path, Origin]) -> OutputGuard | None:
        guard = OutputGuard(outputs, inputs, args.overwrite)
        return None if is_finished(guard, list(outputs)) else guard

    own = [
        each for each in own if not (isinstance(each, Source) and is_finished(guard, files.paths(each.name)))
    ]
    if not own:
        return
    from ..apis.batches import Batch
    from ..apis.frame_loop import Feeding
    from ..apis.track_files import Job

    feeding = Feeding(args.split, frame_rate=args.frame_rate, detect_every=args.detect_every)
    tracker, mender = tracker_from(args), None
    if args.detections is None:
        tracker.detector_classes()  # A bad model or class would fail every source alike.
    if args.offline or args.set_offline:
        from ..pipeline.mending import build_mender

        mender = build_mender(dict(args.set_offline))
    with guard:
        Batch(
            tracker, Job(files, feeding, mender), failures, announce, guard_download, args.reconnect_seconds
        ).run(own)
