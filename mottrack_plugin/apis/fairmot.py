"""FairMOT's DLA-34 checkpoints, renamed for our modules."""

import re
from pathlib import Path

from torch import Tensor

from ..errors import InputError
from ..models.checkpoints import read_checkpoint, write_checkpoint

# The ImageNet classifier, and two projections whose output FairMOT never uses.
_UNUSED = re.compile(r"base\.(fc|level[34]\.project)\.")
_MODULES = {
    r"base\.": "detector.backbone.trunk.",
    r"dla_up\.ida_(\d)\.": r"detector.neck.0.stages.\1.",
    r"ida_up\.": "detector.neck.0.final.",
    r"hm\.": "detector.bbox_head.heatmap.",
    r"wh\.": "detector.bbox_head.size.",
    r"reg\.": "detector.bbox_head.offset.",
    r"id\.": "reid_head.embedding.",
}
_LAYERS = {
    r"(heatmap|size|offset|embedding)\.0\.": r"\1.hidden.",
    r"(heatmap|size|offset|embedding)\.2\.": r"\1.output.",
    r"((proj|node)_\d)\.conv\.": r"\1.0.",
    r"\.actf\.0\.": ".1.",
}
_MERGE_PARTS = {"proj": "project", "up": "up", "node": "node"}


def convert_fairmot(source: Path, target: Path) -> None:
    weights = read_checkpoint(source)["state_dict"]
    if "dla_up.ida_0.proj_1.conv.weight" not in weights:
        raise InputError(f"{source}: not a checkpoint of FairMOT's DLA-34 model")
    if len(weights.get("wh.2.bias", ())) != 4:
        raise InputError(f"{source}: its size head does not predict four sides, as FairMOT's later models do")
    converted: dict[str, Tensor] = {
        _rename(key, source): value for key, value in weights.items() if not _UNUSED.match(key)
    }
    write_checkpoint({"state_dict": converted}, target)


def _rename(key: str, source: Path) -> str:
    prefix = next((pattern for pattern in _MODULES if re.match(pattern, key)), None)
    if prefix is None:
        raise InputError(f"{source}: {key} is no part of FairMOT's DLA-34 model")
    key = re.sub(f"^{prefix}", _MODULES[prefix], key)
    for pattern, replacement in _LAYERS.items():
        key = re.sub(pattern, replacement, key)
    return re.sub(r"(proj|up|node)_(\d)", lambda part: f"{int(part[2]) - 1}.{_MERGE_PARTS[part[1]]}", key)
