"""mmdet's tracking models under ``Tracker``, and our models under mmdet's ``inference_mot``."""

import mmdet.apis.inference
import numpy as np
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.apis import inference_mot, init_track_model
from mmdet.registry import MODELS

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.config_files import MMDET_RECIPES, find_checkpoint, load_config
from mottrack_plugin.formats.images import list_images, read_image
from mottrack_plugin.models.checkpoints import write_checkpoint

HALF = "mot17halftrain_test-mot17halfval.py"
QDTRACK = f"qdtrack/qdtrack_faster-rcnn_r50_fpn_8xb2-4e_{HALF}"
DEEPSORT = f"deepsort/deepsort_faster-rcnn_r50_fpn_8xb2-4e_{HALF}"
STRONGSORT = f"strongsort/strongsort_yolox_x_8xb4-80e_crowdhuman-{HALF}"


@pytest.fixture(scope="module")
def images(scenes):
    return [read_image(path) for path in list_images(scenes / "test/scene-3/img1")[:4]]


def shrunk(recipe, folder):
    """The recipe with a small random detector that is sure of a few boxes, also saved as small.py."""
    cfg = load_config(f"mmdet::{recipe}")
    detector = cfg.model.detector
    cfg.test_dataloader.dataset.pipeline[0].transforms[1].scale = (96, 64)
    if detector.type == "YOLOX":
        detector.backbone.update(deepen_factor=0.33, widen_factor=0.125)
        detector.neck.update(in_channels=[32, 64, 128], out_channels=32)
        detector.bbox_head.update(in_channels=32, feat_channels=32)
        detector.bbox_head.stacked_convs = 1
        detector.test_cfg.nms.iou_threshold = 0.01
    else:
        detector.backbone.update(base_channels=4, stem_channels=4)
        detector.neck.update(in_channels=[16, 32, 64, 128], out_channels=32)
        detector.rpn_head.update(in_channels=32, feat_channels=32)
        detector.roi_head.bbox_roi_extractor.out_channels = 32
        detector.roi_head.bbox_head.update(in_channels=32, fc_out_channels=16)
        detector.test_cfg.rpn.max_per_img = 4
    if "track_head" in cfg.model:
        cfg.model.track_head.embed_head.update(in_channels=32, num_convs=1, fc_out_channels=16)
        cfg.model.track_head.roi_extractor.out_channels = 32
    cfg.dump(folder / "small.py")
    return cfg


def confident(model):
    for name, value in model.state_dict().items():
        if name.endswith("bias") and any(part in name for part in ("conv_cls", "conv_obj", "fc_cls")):
            value[0] = 4
        elif "_reg." in name:
            # Random weights would throw the boxes out of the image.
            value.zero_()
            value[2:] = 2 * ("conv_reg" in name and name.endswith("bias"))
    return model.eval()


def assert_same_tracks(tracker, model, images, first_id=0):
    for number, image in enumerate(images):
        expected = inference_mot(model, image, number, len(images))[0].pred_track_instances
        expected, tracks = expected[expected.instances_id.argsort()], tracker.update(image)
        assert tracks.ids.tolist() == (expected.instances_id + 1 - first_id).tolist()
        np.testing.assert_allclose(tracks.boxes, expected.bboxes, atol=1e-3)
    assert len(tracks)


@pytest.mark.parametrize("recipe", [*MMDET_RECIPES.values(), QDTRACK])
def test_a_whole_model_gives_the_tracks_of_inference_mot(recipe, images, tmp_path):
    cfg = shrunk(recipe, tmp_path)
    model = confident(init_track_model(cfg, device="cpu"))
    write_checkpoint({"state_dict": model.state_dict()}, tmp_path / "whole.pth")
    tracker = Tracker(tmp_path / "small.py", tmp_path / "whole.pth", device="cpu")
    assert_same_tracks(tracker, model, images)

    tracker.reset()
    own = tracker.update(images[0])
    again = tracker.update(images[0], np.column_stack([own.boxes, own.scores]))
    assert set(again.ids) & set(own.ids)


@pytest.mark.parametrize("recipe", [DEEPSORT, STRONGSORT])
def test_a_model_with_a_reid_network_lends_its_detector(recipe, images, tmp_path):
    detector = confident(MODELS.build(shrunk(recipe, tmp_path).model.detector))
    whole = detector.state_dict(prefix="detector.") | {"reid.head.weight": torch.ones(1)}
    found = []
    for name, weights in (("alone.pth", detector.state_dict()), ("whole.pth", whole)):
        write_checkpoint({"state_dict": weights}, tmp_path / name)
        found.append(Tracker(tmp_path / "small.py", tmp_path / name, "motion").update(images[0]).to_dict())
    assert found[0] == found[1] and found[0]["id"]
    with pytest.raises(InputError, match="such as fusion or ByteTracker"):
        Tracker(tmp_path / "small.py", tmp_path / "whole.pth")


def test_our_tracker_inside_mmdets_sort_model(images, tmp_path):
    cfg = shrunk(MMDET_RECIPES["SORTTracker"], tmp_path)
    cfg.model.tracker = dict(type="MotionTracker", compensate_camera=False)
    cfg.dump(tmp_path / "small.py")
    model = confident(init_track_model(cfg, device="cpu"))
    write_checkpoint({"state_dict": model.state_dict()}, tmp_path / "whole.pth")
    assert_same_tracks(Tracker(tmp_path / "small.py", tmp_path / "whole.pth"), model, images, first_id=1)


@pytest.mark.parametrize("kind", ["CascadeTracker", "FusionTracker"])
def test_inference_mot_gives_the_tracks_of_tracker(kind, images, tiny_checkpoint):
    cfg = load_config("relationtrack_demo")
    cfg.model.tracker = dict(type=kind)
    model = init_track_model(cfg, str(tiny_checkpoint), device="cpu")
    assert_same_tracks(
        Tracker("relationtrack_demo", tiny_checkpoint, dict(type=kind)), model, images, first_id=1
    )


def test_inference_mot_with_only_the_resize_and_float_images(real_data, monkeypatch):
    """That is how stock mmdet calls a model. At this scale the image's height is no multiple of 32."""

    def resize_only(cfg):
        broadcaster, pack = cfg.test_dataloader.dataset.pipeline
        (resize,) = (each for each in broadcaster.transforms if each.type == "Resize")
        return Compose([dict(broadcaster, transforms=dict(resize, scale=(720, 405))), pack])

    monkeypatch.setattr(mmdet.apis.inference, "build_test_pipeline", resize_only)
    cfg = load_config("relationtrack_blstm_r18_mot17")
    cfg.model.tracker = dict(type="FusionTracker")
    model = init_track_model(cfg, str(find_checkpoint("relationtrack_r18_mot17")), device="cpu")
    frames = [read_image(path) for path in list_images(real_data / "MOT17/train/MOT17-09-FRCNN/img1")[:2]]
    first, second = (
        set(
            inference_mot(model, frame.astype(np.float32), number, 2)[
                0
            ].pred_track_instances.instances_id.tolist()
        )
        for number, frame in enumerate(frames)
    )
    assert len(first & second) >= 3
