import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest
import torch
import torchvision
from clips import write_clip
from helpers import REPOSITORY, write_rows, write_sequence

from mottrack_plugin.formats.images import read_image

# A package may import from those on lower lines only.
LAYERS = [
    ["cli"],
    ["rollouts"],
    ["apis"],
    ["visualization"],
    ["evaluation", "engine"],
    ["adapters"],
    ["pipeline"],
    ["perception"],
    ["models", "datasets"],
    ["offline"],
    ["formats", "tracking"],
    ["structures"],
    ["config_files"],
    ["model_zoo"],
    ["devices", "errors", "quiet_mmdet"],
]
HEAVY = ("torch", "torchvision", "timm", "mmcv", "mmdet.models", "mmdet.structures", "onnxruntime")


def imports_in(path):
    """The full name of all that a file imports, inside its functions too."""
    package = ".".join(path.relative_to(REPOSITORY).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{each.name}" for each in node.names)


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
from mmdet.registry import DATASETS, METRICS, MODELS, TASK_UTILS
assert TASK_UTILS.build(dict(type="OverlapCue", overlap_weight=2)).overlap_weight == 2
assert TASK_UTILS.get("OpticalFlowCamera") and MODELS.get("MotionTracker")
assert MODELS.build(dict(type="GCDNeck", in_channels=8)) is not None
assert MODELS.get("RelationTrack") and DATASETS.get("MOTSequenceDataset") and METRICS.get("TrackingMetric")
"""
    run_python(code, tmp_path)


def test_imports_point_one_way():
    depth = {name: line for line, names in enumerate(LAYERS) for name in names}
    for path in REPOSITORY.glob("mottrack_plugin/*/**/*.py"):
        own = path.relative_to(REPOSITORY).parts[1]
        for name in imports_in(path):
            if name.startswith("mottrack_plugin.") and (other := name.split(".")[1]) != own:
                assert depth[other] > depth[own], f"{path}: {name}"


@pytest.mark.parametrize("package", ["structures", "formats", "tracking", "offline"])
def test_the_lowest_packages_need_no_torch(package):
    paths = list(REPOSITORY.glob(f"mottrack_plugin/{package}/**/*.py"))
    assert paths and [name for path in paths for name in imports_in(path) if name.startswith(HEAVY)] == []


def test_tracking_given_boxes_by_motion_loads_no_torch(tmp_path):
    write_clip(tmp_path / "clip.mp4", 5)
    write_sequence(tmp_path / "bare", length=5, images=False)
    write_rows(tmp_path / "boxes.txt", [f"{frame},-1,10,10,20,30,0.9" for frame in range(1, 6)])
    code = """
import pickle, sys
from mottrack_plugin import Streams, Tracker
from mottrack_plugin.cli import main
tracker, rows = Tracker(tracker="motion", assignment="mht"), [[0, 0, 9, 9, 0.9]]
tracker.update(None, rows), tracker.predict()
assert pickle.loads(pickle.dumps(tracker)).flush()[0].to_dict()["class"] == ["0"]
assert len(Streams(tracker="motion").update({"a": None}, {"a": rows})["a"]) == 1
assert len(list(tracker.stream("clip.mp4", "boxes.txt"))) == 5
for source in (["bare"], ["clip.mp4", "--video"]):
    assert main(["track", *source, "--tracker", "motion", "--detections", "boxes.txt", "--out", "out"]) == 0
print("torch" in sys.modules)
"""
    assert run_python(code, tmp_path).endswith("False\n")


def test_the_default_model_on_a_cpu_loads_no_torch(real_data, tmp_path):
    write_clip(
        tmp_path / "a.mp4", images=[*map(read_image, sorted(real_data.glob("MOT17/*/*09-SDP/img1/*"))[:4])]
    )
    code = """
import sys
from mottrack_plugin.cli import main
assert main(["track", "a.mp4", "--out", "out", "--device", "cpu", "--video", "--offline"]) == 0
print("torch" in sys.modules)
"""
    assert run_python(code, tmp_path).endswith("False\n") and (tmp_path / "out/a.txt").read_text()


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
    assert_same_values_and_gradients(ours, expected, features)


def assert_same_values_and_gradients(ours, expected, inputs):
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad((x**2).sum(), inputs) for x in (ours, expected)))


def test_the_focal_loss_that_mmdet_takes_on_a_gpu_is_the_one_that_it_takes_on_a_cpu():
    from mmdet.models.losses.focal_loss import FocalLoss, sigmoid_focal_loss

    logits, labels = torch.randn(6, 3, requires_grad=True), torch.tensor([0, 1, 2, 3, 3, 1])
    expected = FocalLoss(gamma=1.5, alpha=0.3, reduction="none")(logits, labels)
    assert_same_values_and_gradients(
        sigmoid_focal_loss(logits, labels, None, 1.5, 0.3, "none"), expected, logits
    )


def test_the_same_for_deformable_attention():
    from mmcv.ops import multi_scale_deform_attn as op

    sizes = [(1, 18, 2, 4), (1, 5, 2, 2, 3, 2), (1, 5, 2, 2, 3)]
    value, places, weights = inputs = [torch.rand(each, requires_grad=True) for each in sizes]
    shapes, starts = torch.tensor([[3, 4], [2, 3]]), torch.tensor([0, 12])
    ours = op.MultiScaleDeformableAttnFunction.apply(value, shapes, starts, places, weights, 64)
    expected = op.multi_scale_deformable_attn_pytorch(value, shapes, places, weights)
    assert_same_values_and_gradients(ours, expected, inputs)


def test_other_ops_of_the_stand_in_say_what_is_missing():
    from mottrack_plugin import mmcv_ops

    with pytest.raises(NotImplementedError, match="'box_iou_rotated' needs an mmcv with compiled ops"):
        mmcv_ops.box_iou_rotated()
