import math
import runpy

import numpy as np
import pytest
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample, TrackDataSample
from mmengine.hub import get_config
from mmengine.structures import InstanceData

from mottrack_plugin.cli import main
from mottrack_plugin.config_files import load_config
from mottrack_plugin.models import CenterPointHead, GIoUCenterHead
from mottrack_plugin.models.checkpoints import load_weights, read_checkpoint
from mottrack_plugin.models.heads.center_targets import CenterTargets


def build(name, options=None):
    cfg = load_config(name)
    cfg.merge_from_dict(options or {})
    return MODELS.build(cfg.model)


def sample_of(boxes, identities, size=96):
    instances = InstanceData(
        bboxes=torch.tensor(boxes, dtype=torch.float).reshape(-1, 4),
        labels=torch.zeros(len(boxes), dtype=torch.long),
        instances_ids=torch.tensor(identities, dtype=torch.long),
    )
    shapes = dict.fromkeys(["img_shape", "ori_shape", "pad_shape", "batch_input_shape"], (size, size))
    return DetDataSample(gt_instances=instances, metainfo={**shapes, "scale_factor": (1, 1), "frame_id": 0})


@pytest.mark.parametrize("config", ["relationtrack_demo", "relationtrack_mot17"])
@pytest.mark.parametrize(("identities", "count"), [([-1, -1], 5), ([0, 0], 1), ([0, 1], 2), ([], 5)])
def test_every_parameter_gets_a_finite_gradient(config, identities, count):
    model = build(config)
    model.reid_head.loss_identity.reset(count)
    boxes = [[10, 10, 30, 60], [50, 20, 70, 90]][: len(identities)]
    losses = model(torch.randn(2, 3, 96, 96), [sample_of(boxes, identities), sample_of([], [])], mode="loss")
    total, _ = model.parse_losses(losses)
    assert total == losses["loss"] and total.isfinite()
    total.backward()
    for name, parameter in model.named_parameters():
        assert parameter.grad is not None and parameter.grad.isfinite().all(), name
    if max(identities, default=-1) < 0:
        assert model.loss_weighting.identity.grad == 0


def test_all_of_600_boxes_are_targets():
    boxes = [[8 * x, 8 * y, 8 * x + 6, 8 * y + 6] for x in range(30) for y in range(20)]
    head, peaks = CenterPointHead(4), []
    head.loss_heatmap.register_forward_hook(lambda module, inputs, _: peaks.append((inputs[1] == 1).sum()))
    head.loss([torch.randn(1, 4, 40, 60)], [sample_of(boxes, [-1] * 600)])
    assert peaks == [600]


def test_an_ignored_box_is_neither_target_nor_background():
    head, drawn = CenterPointHead(4), []
    head.loss_heatmap.register_forward_hook(lambda module, inputs, _: drawn.append(inputs[1]))
    sample = sample_of([], [])
    sample.ignored_instances = sample_of([[20, 20, 60, 60]], [-1]).gt_instances
    head.loss([torch.randn(1, 4, 24, 24)], [sample])
    assert 0.98 < drawn[0][0, 0, 10, 10] == drawn[0].max() < 1


def with_constant_boxes(head, **biases):
    """The heatmap becomes the input, and each named branch a constant."""
    head.heatmap.forward = lambda features: features
    for name, bias in biases.items():
        getattr(head, name).output.weight.data.zero_()
        getattr(head, name).output.bias.data = torch.tensor(bias)
    return head


def test_decoding_by_hand():
    head = with_constant_boxes(
        CenterPointHead(1, test_cfg=dict(score_power=0.5)), size=[5.0, 2, 3, 4], offset=[0.5, 0.25]
    )
    logits = torch.full((1, 1, 8, 8), -9.0)
    logits[0, 0, 3, 1], logits[0, 0, 3, 2] = 2, 1
    (found,) = head.predict([logits], [DetDataSample(metainfo={"scale_factor": (0.5, 0.25)})], rescale=True)
    assert found.bboxes.tolist() == [[-28, 20, 36, 116]]
    assert found.scores.tolist() == pytest.approx([(1 + math.exp(-2)) ** -0.5])


def test_giou_loss_by_hand():
    head = with_constant_boxes(GIoUCenterHead(1, box_weight=1, sigma_ratio=0.1), size=[math.log(5)] * 4)
    features = torch.zeros(1, 1, 24, 24)
    targets = CenterTargets.of([sample_of([[22, 22, 62, 62]], [0]).gt_instances], 4, features)
    # Exact at the centre. One cell away a 10 x 10 box has IoU 90 / 110, and no empty hull.
    assert head.box_losses(features, targets)["loss_box"].item() == pytest.approx(4 / 6 * 20 / 110, abs=1e-5)


def test_gcd_and_gte_are_switches():
    def has(model, part):
        return any(part in name for name in model.state_dict())

    plain_neck = {"model.detector.neck": [dict(type="DLAUpNeck")]}
    for options, expected in (
        ({}, [1, 1]),
        (plain_neck, [0, 1]),
        ({"model.reid_head.with_gte": False}, [1, 0]),
    ):
        model = build("relationtrack_mot17", options)
        assert [has(model, "neck.1.levels"), has(model, "reid_head.gte")] == expected


def test_a_stock_detector_trains_and_tracks_inside_relationtrack():
    detector = get_config("mmdet::yolox/yolox_tiny_8xb8-300e_coco.py").model
    detector.neck = [detector.neck, dict(type="GCDNeck", in_channels=96, with_reid=True)]
    detector.test_cfg.score_thr = 0
    tracker = dict(type="CascadeTracker", min_score=0, birth_score=0)
    reid_head = dict(type="GTEReIDHead", in_channels=96, stride=8)
    model = MODELS.build(dict(type="RelationTrack", detector=detector, reid_head=reid_head, tracker=tracker))
    images = torch.randn(2, 3, 96, 96)
    assert model(images, [sample_of([[10, 10, 50, 70]], [0])] * 2, mode="loss")["loss"].isfinite()

    video = TrackDataSample(video_data_samples=[sample_of([], [])])
    with torch.no_grad():
        model.eval()(images[None, :1], [video], mode="predict")
    assert len(video[0].pred_track_instances.instances_id) == len(video[0].pred_instances.embeddings) > 0


@pytest.mark.parametrize(("config", "maps"), [("fairmot_mot17", 4), ("relationtrack_mot17", 3)])
def test_a_converted_checkpoint_gives_fairmots_own_outputs(config, maps, fairmot_reference, tmp_path):
    seeded = runpy.run_path(str(fairmot_reference / "seeded.py"))
    original, converted = tmp_path / "fairmot.pth", tmp_path / "ours.pth"
    torch.save(seeded["checkpoint"](), original)
    assert main(["convert-fairmot", str(original), str(converted)]) == 0
    model = build(config, {"model.detector.backbone.pretrained": False})
    model.init_weights()
    load_weights(model, read_checkpoint(converted)["state_dict"], converted, allow_partial=maps < 4)
    with torch.no_grad():
        outputs = model.eval()(seeded["image"](), mode="tensor")
    with np.load(fairmot_reference / "expected.npz") as expected:
        for name, output in zip(["hm", "wh", "reg", "id"][:maps], outputs, strict=False):
            np.testing.assert_allclose(output, expected[name], atol=1e-4, rtol=0)
