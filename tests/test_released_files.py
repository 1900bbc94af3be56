"""What users stored with the first release. That release wrote the files in ``released/``.

``copy_*`` come from `mottrack config` and ``tuned_*`` from `mottrack tune`. ``options_*`` set every
setting that it documented.
"""

from pathlib import Path

import pytest
from helpers import mottrack
from mmdet.registry import MODELS

from mottrack_plugin import Tracker
from mottrack_plugin.config_files import load_config
from mottrack_plugin.perception.onnx_detector import describe_pipeline
from mottrack_plugin.pipeline.building import build_parts

RELEASED = Path(__file__).parent / "released"
# These choose parts or weights, and are no attribute of a part.
CHOICES = {"type", "assignment", "mht", "device", "precision", "scorer", "checkpoint"}
CHOICES |= {"embedding_scorer", "embedding_checkpoint", "compensate_camera"}
ASSIGNERS = {"greedy": "GreedyAssigner", "mht": "MHTAssigner"}


@pytest.mark.parametrize(
    "name", sorted(each.name for each in RELEASED.glob("*.py") if each.name != "copy_relationtrack_demo.py")
)
def test_every_stored_setting_reaches_a_part(name):
    cfg = load_config(RELEASED / name)
    settings = dict(cfg.get("tracker") or cfg.model.tracker)
    pipeline = Tracker(tracker=RELEASED / name).pipeline
    # The tracker itself leaves out the parts that these settings switch off.
    slots = build_parts(pipeline.config, {}, {})
    parts = [*slots.pop("cues"), *slots.pop("rules"), *slots.values()]
    if settings.get("assignment") == "mht":
        settings |= settings["mht"]
    for key in settings.keys() - CHOICES:
        values = [getattr(part, key) for part in parts if hasattr(part, key)]
        assert values and all(value == settings[key] for value in values), key
    if "assignment" in settings:
        assert type(pipeline.tracker.assigner).__name__ == ASSIGNERS[settings["assignment"]]
    if "compensate_camera" in settings:
        assert pipeline.uses_frames == settings["compensate_camera"]


def test_a_copy_with_a_flat_pipeline_gives_the_shipped_configs_results(scenes, tiny_checkpoint, tmp_path):
    results = []
    for run, config in enumerate((RELEASED / "copy_relationtrack_demo.py", "relationtrack_demo")):
        folder = tmp_path / str(run)
        options = ["--data-root", scenes, "--work-dir", folder]
        options += ["--cfg-options", "test_dataloader.dataset.max_frames=15"]
        assert mottrack("test", config, tiny_checkpoint, *options) == 0
        results.append((folder / "results/scene-3.txt").read_text())
    assert results[0] == results[1] != ""


def test_a_copied_scorer_recipe_builds():
    cfg = load_config(RELEASED / "copy_blstm_mtp_mot17.py")
    cfg.model.scorer.encoder.backbone.update(model_name="resnet10t", pretrained=False)
    model = MODELS.build(cfg.model)
    assert type(model.tracker.pipeline.tracker.assigner).__name__ == "GreedyAssigner"


@pytest.mark.parametrize(
    "config", ["relationtrack_demo", RELEASED / "copy_relationtrack_demo.py"], ids=["name", "copy"]
)
def test_an_exports_description_of_its_pipeline_still_matches(config):
    assert describe_pipeline(load_config(config)) == (RELEASED / "demo_onnx_pipeline.json").read_text()
