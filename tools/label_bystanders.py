"""Add the people that a CrowdHuman .odgt file leaves out, as DETR finds them. Needs `transformers`.

The added boxes are model-labelled. Sure ones become targets, and doubtful ones ignored boxes.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from mottrack_plugin.formats.atomic import replacing
from mottrack_plugin.formats.image_labels import read_crowdhuman
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.outputs import guard_file
from mottrack_plugin.models.precision import computing_in, usable_device
from mottrack_plugin.structures.boxes import box_sizes, pairwise_iou

TEACHER = "facebook/detr-resnet-50"
DOUBTFUL_SCORE, SURE_SCORE = 0.5, 0.97
# A box that overlaps a known one by more is the same person.
SAME_IOU = 0.35
# DETR boxes the visible part. A flatter box is a part of a person, which is no target for whole bodies.
MIN_TALLNESS, MIN_HEIGHT = 2.0, 40


class Teacher:
    def __init__(self) -> None:
        self.device = usable_device(None)
        self.processor = AutoImageProcessor.from_pretrained(
            TEACHER, size={"shortest_edge": 448, "longest_edge": 672}
        )
        self.model = (
            AutoModelForObjectDetection.from_pretrained(TEACHER, use_kernels=False).to(self.device).eval()
        )

    @torch.no_grad()
    def people(self, image: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """Scores and boxes, the best first."""
        inputs = self.processor(images=image[..., ::-1].copy(), return_tensors="pt").to(self.device)
        with computing_in("auto", self.device):
            outputs = self.model(**inputs)
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        (found,) = self.processor.post_process_object_detection(outputs, DOUBTFUL_SCORE, [image.shape[:2]])
        is_person = found["labels"] == self.model.config.label2id["person"]
        people = zip(
            found["scores"][is_person].tolist(), found["boxes"][is_person].cpu().numpy(), strict=True
        )
        return sorted(people, key=lambda each: -each[0])


def as_record(box: np.ndarray, is_ignored: bool, **extra: Any) -> dict[str, Any]:
    rectangle = np.concatenate([box[:2], box_sizes(box)]).round().astype(int).tolist()
    return {"tag": "person", "fbox": rectangle, "extra": {"ignore": int(is_ignored), **extra}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="the .odgt file")
    parser.add_argument("images", type=Path, help="the folder of its images")
    parser.add_argument("--out", type=Path, required=True, help="the new .odgt file")
    parser.add_argument("--overwrite", action="store_true")
    args = parser.parse_args()
    with guard_file(args.out, [args.labels], [args.labels], args.overwrite, [".odgt"]):
        teacher, lines = Teacher(), []
        for image in tqdm(list(read_crowdhuman(args.labels, args.images)), unit="image", mininterval=10):
            known, records = image.boxes, list(map(as_record, image.boxes, image.is_ignored))
            for score, box in teacher.people(read_image(image.path, ignore_rotation_tag=True)):
                if pairwise_iou(box[None], known).max(initial=0) < SAME_IOU:
                    width, height = box_sizes(box)
                    is_target = score >= SURE_SCORE and height >= max(MIN_TALLNESS * width, MIN_HEIGHT)
                    known = np.vstack([known, box])
                    records.append(as_record(box, not is_target, labelled_by=TEACHER))
            lines.append(json.dumps({"ID": image.path.stem, "gtboxes": records}) + "\n")
        with replacing(args.out) as partial:
            partial.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
