"""The default model beside the one that it replaced, and beside what users made from that one."""

import shutil
from unittest.mock import MagicMock

import cv2
import numpy as np
import onnx
import pytest
import torch
from helpers import detections, person, texture
from onnx import numpy_helper
from torchvision.ops import batched_nms

from mottrack_plugin import Tracker
from mottrack_plugin.config_files import MOT17_STARTER_MODEL, STARTER_MODEL, find_checkpoint, load_config
from mottrack_plugin.formats.images import read_image
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.perception.detectors import implied_config, load_detector
from mottrack_plugin.perception.exported_scorer import ExportedScorer
from mottrack_plugin.perception.onnx_detector import OnnxDetector
from mottrack_plugin.perception.preprocessing import Preprocessing
from mottrack_plugin.perception.scorer_runner import load_scorer
from mottrack_plugin.perception.scorers import ON_EMBEDDINGS, PairScorers
from mottrack_plugin.perception.torch_detector import TorchDetector
from mottrack_plugin.structures.boxes import pairwise_iou
from mottrack_plugin.structures.peaks import Peaks, surviving_detections
from mottrack_plugin.tracking.cues.appearance import APPEARANCE_MEMORY

EXPORT = find_checkpoint(STARTER_MODEL).with_suffix(".onnx")


@pytest.mark.parametrize("name", [STARTER_MODEL, MOT17_STARTER_MODEL])
def test_a_checkpoint_alone_finds_its_model(name, tmp_path):
    own = shutil.copy(find_checkpoint(name), tmp_path / "best.pth")
    assert implied_config(own).filename == load_config(name).filename
    assert isinstance(load_detector(None, own, "cpu", None), TorchDetector)


def test_int8_is_the_default_only_for_the_model_that_was_converted():
    cfg = load_config(STARTER_MODEL)
    default, exact = load_detector(None, None, "cpu", None), load_detector(cfg, None, "cpu", "fp32")
    assert (type(default), type(exact)) == (OnnxDetector, TorchDetector)
    assert default.fingerprint == exact.fingerprint
    cfg.model.detector.test_cfg.score_thr = 0.2
    assert isinstance(load_detector(cfg, None, "cpu", None), TorchDetector)


def test_the_shipped_export_cannot_saturate_and_holds_no_paths():
    arrays = [numpy_helper.to_array(each) for each in onnx.load(EXPORT).graph.initializer]
    largest = max(np.abs(each.astype(int)).max() for each in arrays if each.dtype == np.int8)
    assert 2 * 255 * largest < 2**15
    assert b"site-packages" not in EXPORT.read_bytes()


@pytest.mark.parametrize("named", ["blstm_mtp_gte_people", "blstm_mtp_gte_mot17"])
@pytest.mark.parametrize("model", [STARTER_MODEL, MOT17_STARTER_MODEL])
def test_either_model_gets_the_scorer_that_reads_its_embeddings(model, named):
    tracker = Tracker(model, tracker="fusion", embedding_scorer=named, device="cpu")
    fingerprint = tracker.detector.get().fingerprint
    assert tracker.pipeline.scorers.for_detector(fingerprint).encoder_fingerprint == fingerprint


@pytest.mark.parametrize("size", [(1920, 1080), (405, 721), (64, 48), (1088, 608), (3000, 70)])
def test_the_quick_resize_gives_what_mmdets_transforms_give(size):
    steps, image = Preprocessing(load_config(STARTER_MODEL)), texture(0, size)
    (planes, factors), packed = steps.unpacked(image), steps(image)
    assert steps._is_plain and factors == tuple(packed["data_samples"][0][0].scale_factor)
    np.testing.assert_array_equal(planes, packed["inputs"][0][0])


def test_suppression_keeps_what_torchvisions_keeps():
    random = np.random.default_rng(0)
    corners, labels = random.uniform(0, 200, (300, 2)), random.integers(0, 3, 300)
    boxes, scores = np.hstack([corners, corners + random.uniform(-5, 80, (300, 2))]), random.random(300)
    found = surviving_detections(Peaks(boxes, scores, labels, boxes, boxes[:0]), (2, 0.5), 0.4)
    real = np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1))
    kept = real[batched_nms(*(torch.tensor(each[real]) for each in (boxes, scores, labels)), 0.4)]
    assert 50 < len(kept) < 250
    np.testing.assert_allclose(found.boxes, boxes[kept] * (0.5, 2, 0.5, 2))


@pytest.mark.parametrize("count", [1, 2, 9])
def test_the_exported_scorer_answers_as_its_checkpoint_does(count):
    quick = PairScorers(embedding_scorer="blstm_mtp_gte_people").named(ON_EMBEDDINGS)
    whole = load_scorer(ON_EMBEDDINGS, "blstm_mtp_gte_people", None, "cpu", "fp32")
    assert isinstance(quick, ExportedScorer)
    assert (quick.fingerprint, quick.encoder_fingerprint) == (whole.fingerprint, whole.encoder_fingerprint)
    features, answers = np.random.default_rng(0).normal(0, 0.1, (count + 3, 128)), []
    for scorer in (quick, whole):
        found = detections(*[person(0)] * len(features), image_size=(99, 99))
        found.features[ON_EMBEDDINGS] = scorer.project(features)
        memory = scorer.next_appearance(scorer.next_appearance(None, found[:count]), found[-count:])
        table = MagicMock(
            keys=np.arange(count), is_rival=np.ones(count, bool), state={APPEARANCE_MEMORY: memory}
        )
        table.__len__.return_value = count
        answers.append(scorer.log_odds(table, found, np.nonzero(np.tri(count, len(found), 1)), "appearance"))
    np.testing.assert_allclose(*answers, atol=1e-3)


@pytest.mark.parametrize("level", [0, 200])
def test_a_blank_scene_has_no_tracks(level):
    tracker = Tracker()
    assert not any(len(tracker.update(np.full((360, 640, 3), level, np.uint8))) for _ in range(8))


def test_int8_finds_the_boxes_that_fp32_finds(real_data):
    image = read_image(real_data / "MOT17/train/MOT17-09-FRCNN/img1/000400.jpg")
    exact, quick = (load_detector(None, None, "cpu", each).detect(image) for each in ("fp32", "int8"))
    exact = exact[exact.scores > 0.6]
    overlaps = pairwise_iou(exact.boxes, quick.boxes)
    quick = quick[overlaps.argmax(axis=1)]
    assert len(exact) >= 4 and overlaps.max(axis=1).min() > 0.85
    np.testing.assert_allclose(quick.scores, exact.scores, atol=0.05)
    assert (exact.features["embedding"] * quick.features["embedding"]).sum(axis=1).min() > 0.9


def test_someone_who_fills_the_pictures_height_is_tracked(real_data):
    sequence = read_sequence(real_data / "MOT17/train/MOT17-09-FRCNN")
    truth = sequence.read_ground_truth().between(300, 500)
    truth = truth[(truth.classes == 1) & (truth.visibility == 1)]
    truth = truth[truth.ids == np.bincount(truth.ids).argmax()]
    tracker, found = Tracker(), 0
    for frame, (x1, y1, x2, y2) in zip(truth.frames[:12], truth.boxes, strict=False):
        zoom = 380 / (y2 - y1)
        warp = np.array([[zoom, 0, 384 - zoom * (x1 + x2) / 2], [0, zoom, 216 - zoom * (y1 + y2) / 2]])
        image = cv2.warpAffine(read_image(sequence.images[frame]), warp, (768, 432))
        box = (np.array([[x1, y1, 1], [x2, y2, 1]]) @ warp.T).reshape(1, 4)
        found += (pairwise_iou(box, tracker.update(image).boxes) > 0.5).any()
    assert found >= 10
