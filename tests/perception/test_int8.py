import numpy as np
import onnx
import pytest
import torch
from helpers import mottrack
from onnx import numpy_helper

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.config_files import load_config
from mottrack_plugin.evaluation.files import score_folder
from mottrack_plugin.perception import onnx_export
from mottrack_plugin.perception.int8_models import origin_of
from mottrack_plugin.perception.quantization import quantize, round_with_feedback


def test_rounding_with_feedback_stays_on_the_grid_and_beats_plain_rounding():
    inputs = (torch.randn(500, 5) @ torch.randn(5, 30) + 0.1 * torch.randn(500, 30) + 2).double()
    weights = torch.randn(16, 30).double()
    steps = weights.abs().amax(dim=1, keepdim=True) / 64
    careful, plain = round_with_feedback(weights, inputs.T @ inputs), (weights / steps).round() * steps
    torch.testing.assert_close(careful / steps, (careful / steps).round())
    torch.testing.assert_close(careful.abs().amax(dim=1, keepdim=True), 64 * steps)
    assert (inputs @ (careful - weights).T).norm() < 0.5 * (inputs @ (plain - weights).T).norm()


def test_a_users_checkpoint_in_int8(scenes, tiny_checkpoint, tmp_path, monkeypatch, capsys):
    export = tmp_path / "tiny.onnx"
    options = ["--precision", "int8", "--calibration", scenes / "train"]
    assert mottrack("export", "relationtrack_demo", tiny_checkpoint, "--out", export, *options) == 0
    model = onnx.load(export)
    filters = [numpy_helper.to_array(each) for each in model.graph.initializer if len(each.dims) == 4]
    filters = [each.astype(int) for each in filters if each.dtype == np.int8]
    # Without VNNI, two products of an activation and a weight must fit into 16 bits.
    assert len(filters) > 20 and max(abs(each).max() for each in filters) * 255 * 2 < 2**15
    assert str(tmp_path.parent).encode() not in export.read_bytes()

    def hota(name, *arguments):
        track = ["track", scenes / "test", "--tracker", "relationtrack", "--out", tmp_path / name]
        assert mottrack(*track, *arguments) == 0
        return score_folder(scenes / "test", tmp_path / name)["combined"]["HOTA"]

    own = ["--model", "relationtrack_demo", "--checkpoint", tiny_checkpoint]
    exported = hota("export", "--checkpoint", export)
    assert exported > 20 and exported == pytest.approx(hota("torch", *own, "--precision", "fp32"), abs=3)
    with pytest.raises(InputError, match="runs in int8, not in fp32"):
        Tracker(checkpoint=export, tracker="motion", precision="fp32")

    # The conversion itself is tested above, so it is not paid for again.
    conversions = []
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(onnx_export, "to_onnx", lambda *arguments: conversions.append(1) or onnx.load(export))
    assert [hota(name, *own, "--precision", "int8") for name in "ab"] == [exported] * 2
    assert len(conversions) == 1


def test_calibration_copes_with_an_image_in_which_nothing_is_found():
    """Only the convolution is quantised, but the ranges of all tensors of such types are measured."""
    graph = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 19]>
        found (float[1, 1, 4, 4] image, float[P, 2] points) => (float[N] peaks)
        <float[1, 1, 1, 1] weight = {2.0}, float limit = {100.0}, int64[1] flat = {-1}> {
            [convolution] map = Conv(image, weight)
            cells = Reshape(map, flat)
            is_peak = Greater(cells, limit)
            none = Compress(cells, is_peak)
            [relu] peaks = Relu(none)
        }""")
    model = quantize(graph, {"weight"}, [np.ones((1, 1, 4, 4), np.float32)])
    assert any(each.data_type == onnx.TensorProto.INT8 for each in model.graph.initializer)


def test_a_conversion_belongs_to_its_weights_and_settings(tmp_path):
    cfg, path = load_config("relationtrack_demo"), tmp_path / "weights.pth"
    path.write_bytes(b"one")
    origins = [origin_of(cfg, path)]
    cfg.model.tracker.birth_score = 0.1
    assert origin_of(cfg, path) == origins[0]
    cfg.model.detector.test_cfg.score_thr = 0.2
    origins.append(origin_of(cfg, path))
    path.write_bytes(b"two")
    assert len({*origins, origin_of(cfg, path)}) == 3
