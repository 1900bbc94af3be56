"""What other devices lack or do differently, as far as a CPU can show it."""

import math

import numpy as np
import pytest
import torch
from helpers import painted, summary, train_tiny
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from mottrack_plugin import Tracker
from mottrack_plugin.devices import default_device
from mottrack_plugin.models.heads.center_targets import corner_radius
from mottrack_plugin.models.layers.sampling import weighted_rows


class LikeApplesGPU(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        assert "embedding_bag" not in str(function)
        assert not any(getattr(each, "dtype", None) == torch.float64 for each in tree_leaves(result))
        return result


def test_a_training_step_needs_neither_float64_nor_embedding_bag(scenes, tmp_path, monkeypatch):
    head = dict(_delete_=True, type="CenterPointHead", in_channels=32, heatmap_channels=8, box_channels=8)
    runner = train_tiny(scenes, tmp_path, 1, {"model.detector.bbox_head": head})
    batch = next(iter(runner.train_dataloader))
    monkeypatch.setattr(torch.Tensor, "is_mps", True)
    with LikeApplesGPU():
        assert runner.model.train_step(batch, runner.optim_wrapper)["loss"].isfinite()


def test_the_sum_without_embedding_bag_is_the_same(monkeypatch):
    arguments = torch.randn(9, 4), torch.randint(9, (5, 2, 3)), torch.rand(5, 2, 3)
    expected = weighted_rows(*arguments)
    monkeypatch.setattr(torch.Tensor, "is_mps", True)
    torch.testing.assert_close(weighted_rows(*arguments), expected)


def test_the_radius_is_exact_without_float64():
    sides = [(w, h) for w in range(1, 400, 3) for h in range(1, 400, 7)]
    expected = [(math.isqrt(49 * (w + h) ** 2 + 84 * w * h) - 7 * (w + h)) // 10 for w, h in sides]
    assert corner_radius(torch.tensor(sides) - 0.5).tolist() == expected


def test_apples_gpu_is_used_only_when_asked_for(scenes, tmp_path, monkeypatch):
    monkeypatch.setattr("mmengine.device.utils.DEVICE", "mps")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert default_device() == "cpu"
    assert next(train_tiny(scenes, tmp_path, 1).model.parameters()).is_cpu


@pytest.mark.parametrize("name", ["blstm", "fusion"])
def test_the_callers_autocast_changes_no_track(name):
    plain, inside = (Tracker(tracker=name, device="cpu", precision="fp32") for _ in range(2))
    for number in range(5):
        image, rows = painted(number)
        with torch.autocast("cpu", torch.bfloat16):
            tracks = inside.update(image, np.array(rows))
        assert summary(tracks) == summary(plain.update(image, rows))
    assert len(tracks) == 2


def test_torch_still_says_whether_the_cpu_has_bf16():
    assert torch.cpu._is_avx512_bf16_supported() in (True, False)
