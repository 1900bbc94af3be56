"""What the commands that write files share."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.inputs import box_files, config_files, dataset_files, source_files
from ..formats.outputs import Input
from ..formats.result_files import FORMATS, ResultFiles

if TYPE_CHECKING:
    from ..formats.sources import Remote, Source


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="also replace files that are not this command's own unchanged output; never an input",
    )


def add_result_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets <name>.txt for each video"
    )
    parser.add_argument(
        "--format",
        nargs="+",
        action="extend",
        choices=FORMATS,
        help="MOT text as <name>.txt (the default), a table as <name>.csv, or <name>.zip for CVAT",
    )
    parser.add_argument("--video", action="store_true", help="also write <name>.mp4 with the tracks drawn")
    parser.add_argument("--frame-rate", type=float, metavar="R", help="frames a second (the source's, or 30)")
    add_overwrite_option(parser)


def result_files(args: argparse.Namespace) -> ResultFiles:
    return ResultFiles(args.out, args.format or ["mot"], args.video)


def announce(paths: list[Path]) -> None:
    print(*paths, sep="\n", flush=True)


def scoring_inputs(args: argparse.Namespace) -> list[Input]:
    return [*dataset_files(args.truth), *map(box_files, args.results)]


def tracking_inputs(args: argparse.Namespace, sources: Sequence["Source | Remote"]) -> Iterator[Input]:
    from ..formats.sources import PUBLIC

    for source in sources:
        yield from source_files(source)
    for boxes in (args.detections, vars(args).get("births")):
        if boxes and boxes != PUBLIC:
            yield box_files(Path(boxes))
    for config in filter(None, (args.model, args.tracker)):
        yield from config_files(config)
    if args.checkpoint is not None:
        yield args.checkpoint


def named_weights(settings: list[tuple[str, object]]) -> list[Path]:
    return [Path(str(value)) for key, value in settings if key == "mending_weights" and value]


def file_or_name(text: str) -> Path | str:
    """For an argument that is either a file or the name of something shipped."""
    return Path(text) if Path(text).is_file() else text.removesuffix(".py")
