"""Detectors and encoders by name, on tiny random models that are saved to a folder or served on loopback."""

import json
import pickle
import sys

import numpy as np
import pytest
import torch
import transformers
from helpers import painted
from mmdet.registry import MODELS
from scipy.optimize import linear_sum_assignment
from servers import file, serving

from mottrack_plugin import InputError, Tracker, model_zoo
from mottrack_plugin.config_files import load_config, network_of
from mottrack_plugin.perception.general_encoder import GeneralEncoder
from mottrack_plugin.perception.hub_detector import HubDetector

NAMES = dict(id2label={0: "cat", 1: "dog"})
SIZE = dict(size=dict(height=96, width=160))
VIT = dict(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16)


def resnet(*stages):
    widths = dict(embedding_size=8, hidden_sizes=[8, 8, 16, 16], depths=[1] * 4)
    return transformers.ResNetConfig(**widths, out_indices=list(stages))


def tiny_detector(kind):
    layers = dict(
        encoder_layers=1, decoder_layers=2, encoder_ffn_dim=16, decoder_ffn_dim=16, num_queries=9, d_model=32
    )
    if kind == "Yolos":
        config = transformers.YolosConfig(**VIT, image_size=[96, 160], num_detection_tokens=9, **NAMES)
    elif kind == "Detr":
        config = transformers.DetrConfig(backbone_config=resnet(4), **layers, **NAMES)
    else:
        widths = dict(encoder_in_channels=[8, 16, 16], encoder_hidden_dim=32, decoder_in_channels=[32] * 3)
        config = getattr(transformers, f"{kind}Config")(
            backbone_config=resnet(2, 3, 4), **layers, **widths, **NAMES
        )
    processor = getattr(transformers, f"{'RTDetr' if kind == 'DFine' else kind}ImageProcessor")(**SIZE)
    return transformers.AutoModelForObjectDetection.from_config(config).eval(), processor


def saved(folder, *parts):
    for each in parts:
        each.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def detr(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("detr"), *tiny_detector("Detr"))


@pytest.mark.parametrize("kind", ["Detr", "Yolos", "RTDetr", "DFine"])
def test_a_detector_gives_what_transformers_own_pipeline_does(kind, tmp_path):
    from PIL import Image

    folder, image = saved(tmp_path, *tiny_detector(kind)), painted(30)[0]
    pipeline = transformers.pipeline("object-detection", folder, device="cpu")
    expected = pipeline(Image.fromarray(image[..., ::-1]), threshold=0.01)
    detector = HubDetector(folder, "cpu", "fp32")
    found = detector.detect(image)
    assert len(found) and [detector.class_names[each] for each in found.labels] == [
        e["label"] for e in expected
    ]
    # Random weights give tied scores, whose order is chance.
    errors = np.abs(found.boxes[:, None] - [list(each["box"].values()) for each in expected]).max(axis=2)
    assert errors[linear_sum_assignment(errors)].max() <= 1
    assert len(HubDetector(folder, "cpu", "bf16").detect(image)) == len(found)


def test_a_tracker_on_it_keeps_its_classes_and_survives_a_pickle(detr):
    tracker = Tracker(f"hf:{detr}", tracker="motion", classes=["dog"], min_score=0)
    assert set(tracker.prepare(painted(0)[0]).labels) <= {1}
    assert pickle.loads(pickle.dumps(tracker)).update(painted(1)[0]).class_names == NAMES["id2label"]


def test_code_that_comes_with_a_model_is_never_run(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoModelForObjectDetection"], "own.Thing")
    (tmp_path / "config.json").write_text(json.dumps(dict(model_type="own", auto_map=classes)))
    for options in (dict(model=f"hf:{tmp_path}"), dict(encoder=tmp_path)):
        with pytest.raises(InputError, match="never run"):
            Tracker(**options)
    assert not (tmp_path / "ran").exists()


def test_what_is_missing_is_named(detr, tmp_path, monkeypatch):
    trunk = saved(tmp_path / "trunk", tiny_detector("Detr")[0].model)
    for model, cause in (
        (f"hf:{trunk}", "lacks weights"),
        ("hf:./no/where", "neither a folder"),
        ("a/b", "hf:a/b"),
    ):
        with pytest.raises(InputError, match=cause):
            Tracker(model)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install \"\.\[hub\]\""):
        Tracker(f"hf:{detr}")


@pytest.mark.parametrize("kind", ["Dinov2", "ViT", "ResNet", "CLIPVision"])
def test_an_encoder_tells_two_shirts_apart(kind, tmp_path):
    config = resnet(4) if kind == "ResNet" else getattr(transformers, f"{kind}Config")(**VIT)
    folder = saved(tmp_path, transformers.AutoModel.from_config(config), transformers.ViTImageProcessor())
    encoder = GeneralEncoder(folder, "cpu", "fp32")
    early, late = (encoder.embed(image, np.array(rows)[:, :4]) for image, rows in map(painted, (0, 20)))
    assert (early @ late.T).argmax(axis=1).tolist() == [0, 1] and early[0] @ late[0] == pytest.approx(1)


def test_a_timm_encoder_takes_the_place_of_the_scorer(monkeypatch):
    import timm

    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **more: create(name, **more))
    tracker = Tracker(encoder="timm/resnet18.a1_in1k")
    assert tracker.pipeline.scorers is None and tracker.prepare(*painted(0)).features["embedding"].shape == (
        2,
        512,
    )
    for options, cause in (
        (dict(encoder="resnot18"), "timm"),
        (dict(encoder="resnet18", tracker="motion"), "fusion"),
    ):
        with pytest.raises(InputError, match=cause):
            Tracker(**options)


def test_a_name_from_the_model_zoo_fetches_its_weights_once(tmp_path, monkeypatch):
    listed = model_zoo.zoo_models()["rtmdet-t"]
    assert listed == model_zoo.zoo_models()["rtmdet_tiny_8xb32-300e_coco"] and listed.weights.endswith(".pth")
    torch.save(
        {"state_dict": MODELS.build(network_of(load_config("rtmdet-t"))).state_dict()}, tmp_path / "w.pth"
    )
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(lambda handler: handler.send_error(404), file((tmp_path / "w.pth").read_bytes())) as host:
        for name, each in model_zoo.zoo_models().items():
            monkeypatch.setitem(
                model_zoo.zoo_models(), name, each._replace(weights=f"http://{host}/tiny.pth")
            )
        with pytest.raises(InputError, match=r"tiny\.pth.*404.*give it as the checkpoint"):
            Tracker("rtmdet-t")
        for _ in range(2):
            tracker = Tracker("rtmdet-t", classes=["car"])
    assert tracker.update(painted(0)[0]).class_names[2] == "car"
    with pytest.raises(InputError, match="rtmdet_tiny_8xb32-300e_coco"):
        Tracker("rtmdet_tiny_8xb32_300e")
