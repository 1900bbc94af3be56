import pytest
import torch
from mmdet.registry import MODELS
from torch import nn

from mottrack_plugin.config_files import load_config
from mottrack_plugin.models.layers.branch import Branch
from mottrack_plugin.models.precision import computing_in


@pytest.fixture(params=["relationtrack_mot17", "relationtrack_r18_mot17", "relationtrack_demo"])
def model(request):
    """With batch norms that do something, and deformable taps that move."""
    model = MODELS.build(load_config(request.param).model)
    with torch.no_grad():
        for name, module in model.named_modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1.0
                module.weight.uniform_(0.3, 0.6)
                module.bias.uniform_(0.2, 0.8)
            elif name.endswith("conv_offset_mask"):
                module.bias.normal_()
        model.train().extract_feat(torch.randn(4, 3, 64, 96))
    return model.eval()


@torch.no_grad()
def test_folding_and_half_precision_keep_the_outputs(model):
    images, fast = torch.randn(1, 3, 64, 96), model.for_inference()
    # The demo's stem is a block of several convolutions, whose norm stays.
    left = [name for name, each in fast.named_modules() if isinstance(each, nn.BatchNorm2d)]
    assert left == ["detector.backbone.trunk.bn1"] * (model.detector.backbone.model_name == "resnet10t")
    assert any(isinstance(each, nn.BatchNorm2d) for each in model.modules()) and model.tracker is not None
    expected = model(images, mode="tensor")
    torch.testing.assert_close(fast(images, mode="tensor"), expected, atol=1e-3, rtol=1e-3)
    with computing_in("bf16", images.device):
        rounded = fast(images, mode="tensor")
    for ours, exact in zip(rounded, expected, strict=True):
        assert ours.dtype == torch.float32 and 0 < (ours - exact).norm() < 0.1 * exact.norm()


@pytest.mark.parametrize("kernel_size", [1, 3])
def test_a_branch_in_bands_equals_its_two_convolutions(kernel_size):
    branch, features = Branch(4, 8, 2, kernel_size), torch.randn(2, 4, 37, 5)
    with torch.no_grad():
        torch.testing.assert_close(branch(features), branch.output(branch.hidden(features).relu()))
