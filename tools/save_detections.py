"""Write a model's boxes as detection files, for the learned tracker to train on."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from mottrack_plugin.config_files import STARTER_MODEL, load_config
from mottrack_plugin.errors import InputError
from mottrack_plugin.formats.finding import select_sequences, video_name
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.mot_text import writing_results
from mottrack_plugin.formats.outputs import guard_file
from mottrack_plugin.formats.sequence import SPLITS
from mottrack_plugin.perception.detectors import load_detector

# In pixels of a 1080p frame.
BLUR = 2.5


def disguised(image: np.ndarray) -> np.ndarray:
    """Blurred, and with its colours exchanged."""
    return cv2.GaussianBlur(image[..., [1, 2, 0]], (0, 0), BLUR * len(image) / 1080)


def save(args: argparse.Namespace) -> None:
    detector = load_detector(load_config(args.model), args.checkpoint, None, None)
    for sequence in select_sequences(args.sequences, None):
        path = args.out / f"{video_name(sequence.name)}.txt"
        with guard_file(path, [], [args.sequences], args.overwrite, [".txt"]), writing_results(path) as write:
            for number, file in tqdm(sequence.images_in(args.split).items(), sequence.name, mininterval=10):
                found = detector.detect(disguised(read_image(file)) if args.disguise else read_image(file))
                write(number, np.full(len(found), -1), found.boxes, found.scores, None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path, help="a folder of sequences in MOT layout")
    parser.add_argument("--out", type=Path, required=True, help="gets a file for each video")
    parser.add_argument("--model", default=STARTER_MODEL, metavar="CONFIG")
    parser.add_argument("--checkpoint")
    parser.add_argument("--split", choices=SPLITS, default="all")
    parser.add_argument(
        "--disguise", action="store_true", help="blur and recolour the frames, if the model trained on them"
    )
    parser.add_argument("--overwrite", action="store_true")
    try:
        save(parser.parse_args())
    except InputError as error:
        parser.error(str(error))
