"""What the commands that write files share."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.inputs import box_files, config_files, dataset_files, source_files
from ..formats.outputs import Input

if TYPE_CHECKING:
    from ..formats.sources import Source


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="also replace files that are not this command's own unchanged output; never an input",
    )


def scoring_inputs(args: argparse.Namespace) -> list[Input]:
    return [*dataset_files(args.truth), *map(box_files, args.results)]


def tracking_inputs(args: argparse.Namespace, sources: list["Source"]) -> Iterator[Input]:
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
