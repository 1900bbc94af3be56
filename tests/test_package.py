import ast
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torchvision

import mottrack_plugin

LAYERS = {"association": 0, "formats": 0, "apis": 2, "cli": 3}
LAYERS |= dict.fromkeys(["engine", "evaluation", "visualization", "datasets", "models"], 1)


def run_python(code, folder):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_help_loads_no_torch(tmp_path):
    code = """
import sys
from mottrack_plugin.cli import main
try:
    main(["--help"])
except SystemExit:
    print("torch" in sys.modules)
"""
    assert run_python(code, tmp_path).endswith("False\n")


@pytest.mark.parametrize(
    "imports",
    [
        "import mottrack_plugin",
        "import mmdet.models, mottrack_plugin",
        "import mottrack_plugin.models.necks.gcd",
    ],
)
def test_modules_are_registered_whatever_is_imported_first(imports, tmp_path):
    code = f"""
{imports}
from mmdet.registry import DATASETS, METRICS, MODELS
assert MODELS.build(dict(type="GCDNeck", in_channels=8)) is not None
assert MODELS.get("RelationTrack") and DATASETS.get("MOTSequenceDataset") and METRICS.get("TrackingMetric")
"""
    run_python(code, tmp_path)


def test_imports_point_one_way():
    root = Path(mottrack_plugin.__file__).parent
    for path in root.glob("*/**/*.py"):
        parts = path.relative_to(root).parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) and node.module:
                assert LAYERS.get(node.module.split(".")[0], 0) <= LAYERS[parts[0]], f"{path}: {node.module}"


def test_mmcv_nms_suppresses_the_weaker_of_two_overlapping_boxes():
    from mmcv.ops import nms

    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 0, 11, 10], [20, 20, 30, 30]])
    assert nms(boxes, torch.tensor([0.5, 0.9, 0.7]), 0.5)[1].tolist() == [1, 2]


def test_mmcv_roi_align_has_values_and_gradients():
    from mmcv.ops import roi_align

    features = torch.randn(1, 2, 8, 8, requires_grad=True)
    rois = torch.tensor([[0, 1.0, 2.0, 6.5, 7.0]])
    ours = roi_align(features, rois, 3, 1.0, 2, "avg", True)
    expected = torchvision.ops.roi_align(features, rois, 3, 1.0, 2, True)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad((x**2).sum(), features) for x in (ours, expected)))


def test_other_ops_of_the_stand_in_say_what_is_missing():
    from mottrack_plugin import mmcv_ops

    with pytest.raises(NotImplementedError, match="'box_iou_rotated' needs an mmcv with compiled ops"):
        mmcv_ops.box_iou_rotated()
