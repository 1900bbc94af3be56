"""The visualiser that mmdet's hooks, its MOT demo and ``browse_dataset.py`` draw with."""

from pathlib import Path
from typing import Any

import mmcv
import numpy as np
from mmdet.registry import VISUALIZERS
from mmdet.structures import DetDataSample
from mmengine.dist import master_only
from mmengine.structures import InstanceData
from mmengine.visualization import Visualizer

from .overlay import draw_box, id_color, line_width


@VISUALIZERS.register_module()
class TrackingVisualizer(Visualizer):
    """Draws boxes with their ids: the true ones on the left, if there are any, and the tracks on the right.

    mmdet's ``TrackLocalVisualizer`` works too, except in ``browse_dataset.py``. But it needs true boxes, and
    reseeds NumPy for every box, so that the augmentation repeats after each validation.
    """

    @master_only
    def add_datasample(
        self,
        name: str,
        image: np.ndarray,
        data_sample: DetDataSample | None = None,
        draw_gt: bool = True,
        draw_pred: bool = True,
        show: bool = False,
        wait_time: float = 0,
        out_file: str | Path | None = None,
        pred_score_thr: float = 0.3,
        step: int = 0,
    ) -> None:
        """``image`` is RGB. The arguments are those of mmdet's visualisers."""
        sample: Any = {} if data_sample is None else data_sample.numpy()
        halves = []
        if draw_gt and "bboxes" in sample.get("gt_instances", ()):
            halves.append(self._drawn(image, sample.gt_instances))
        found = sample.get("pred_track_instances", sample.get("pred_instances"))
        if draw_pred and found is not None:
            halves.append(self._drawn(image, found[found.scores >= pred_score_thr]))
        drawn = np.hstack(halves or [image])
        self.set_image(drawn)
        if show:
            self.show(drawn, win_name=name, wait_time=wait_time)
        if out_file is None:
            self.add_image(name, drawn, step)
        else:
            mmcv.imwrite(drawn[..., ::-1], str(out_file))

    def _drawn(self, image: np.ndarray, instances: InstanceData) -> np.ndarray:
        canvas = np.array(image[..., ::-1], dtype=np.uint8, order="C")
        classes = (self.dataset_meta or {}).get("classes") or ()
        # mmdet has both spellings: the first for tracks, and the second for true boxes.
        ids = instances.get("instances_id", instances.get("instances_ids", np.full(len(instances), -1)))
        boxes = np.asarray(getattr(instances.bboxes, "tensor", instances.bboxes))
        for box, label, track in zip(boxes, instances.labels.tolist(), ids.tolist(), strict=True):
            words = [*(classes[label : label + 1] if len(classes) > 1 else ()), *[str(track)] * (track >= 0)]
            draw_box(canvas, box, " ".join(words), id_color(track), line_width(image))
        return canvas[..., ::-1]
