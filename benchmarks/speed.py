"""Speed and memory, each as a ratio between runs that take turns. Run it on an idle machine."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from mmengine.registry import init_default_scope
from peak_memory import memory, streams
from rival_trackers import add_environment_option
from speed_of_commands import commands_on_boxes, commands_on_video, other_commands, scoring
from speed_of_mending import mending
from speed_of_networks import data_share, default_model, detect_every, frame_steps, large_model
from speed_of_peer import whole_frames
from speed_on_boxes import crowds, start
from support import print_header, print_row

MEASUREMENTS = (
    whole_frames,
    commands_on_video,
    commands_on_boxes,
    other_commands,
    scoring,
    default_model,
    detect_every,
    frame_steps,
    large_model,
    crowds,
    start,
    mending,
    data_share,
    memory,
    streams,
)


def main() -> None:
    parts = {each.__name__: each for each in MEASUREMENTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, default=Path("MOT17-04.mp4"), help="MOT17-04 as a video file")
    parser.add_argument("--data-root", type=Path, default=Path("data/MOT17"), help="MOT17 as downloaded")
    parser.add_argument("--device", help="such as cpu or cuda:0 (a GPU if there is one)")
    parser.add_argument("--scored", nargs=2, type=Path, metavar=("GT", "RESULTS"), help="to time eval on")
    parser.add_argument("--yolo", default="yolo11n.yaml", help="the peer's weights; a .yaml has random ones")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--short", type=int, default=30, help="frames of the shorter video, and of a stream")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    add_environment_option(parser)
    args = parser.parse_args()
    init_default_scope("mmdet")
    print_header("Measured", "Against", "Ratio")
    with TemporaryDirectory() as folder:
        for name in args.only:
            for title, measured, against in parts[name](args, Path(folder)):
                print_row(title, f"{measured:.4g}", f"{against:.4g}", f"{measured / against:.3f}")


if __name__ == "__main__":
    main()
