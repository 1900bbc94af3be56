"""mmdet's hooks, tools and options on our configs."""

import runpy
import sys
from pathlib import Path

import mmdet
import numpy as np
import pytest
import torch
from helpers import NO_VALIDATION, REPOSITORY, mottrack, train_tiny
from mmdet.apis import inference_mot, init_track_model
from mmdet.registry import MODELS, VISUALIZERS
from mmengine.visualization import Visualizer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mottrack_plugin import Tracker
from mottrack_plugin.apis.running import prepare_config, run_training
from mottrack_plugin.config_files import find_checkpoint, load_config
from mottrack_plugin.formats.images import list_images, read_image
from mottrack_plugin.formats.sequence import read_sequence
from mottrack_plugin.models.checkpoints import read_checkpoint, write_checkpoint

MMDET_TOOLS = Path(mmdet.__file__).parent / ".mim/tools"
DEMO = REPOSITORY / "configs/relationtrack_demo.py"


def run_tool(name, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(MMDET_TOOLS / name), run_name="__main__")


def validated(scenes, folder, options):
    options |= {"train_cfg.max_iters": 2, "train_dataloader.batch_size": 2, "experiment_name": folder.name}
    options |= {"val_dataloader.dataset.max_frames": 6, "default_hooks.logger.interval": 1}
    run_training(prepare_config("relationtrack_demo", folder, scenes, options))
    return folder


def changed_share(drawn, source):
    return (np.abs(drawn.astype(int) - source).max(axis=2) > 60).mean()


@pytest.mark.parametrize("visualizer", ["TrackingVisualizer", "TrackLocalVisualizer"])
def test_validation_draws_every_third_frame_into_files_and_tensorboard(
    visualizer, scenes, tiny_checkpoint, tmp_path
):
    options = {
        "load_from": str(tiny_checkpoint),
        "default_hooks.visualization": dict(draw=True, frame_interval=3, score_thr=0),
        "visualizer.type": visualizer,
        "visualizer.vis_backends": [dict(type="LocalVisBackend"), dict(type="TensorboardVisBackend")],
    }
    (data,) = validated(scenes, tmp_path, options).glob("*/vis_data")
    Visualizer.get_current_instance().close()
    pictures = sorted(data.glob("vis_image/*.png"))
    source = read_image(list_images(scenes / "val/scene-2/img1")[5])
    assert len(pictures) == 2
    assert all(0.005 < changed_share(half, source) < 0.5 for half in np.hsplit(read_image(pictures[1]), 2))
    tags = EventAccumulator(str(data)).Reload().Tags()
    assert {"loss", "HOTA"} <= set(tags["scalars"]) and tags["images"]


@pytest.mark.parametrize("config", [DEMO, REPOSITORY / "tests/released/copy_relationtrack_demo.py"])
def test_show_dir_draws_every_frame(config, scenes, tiny_checkpoint, tmp_path):
    options = ("--work-dir", tmp_path, "--cfg-options", "test_dataloader.dataset.max_frames=3")
    assert (
        mottrack("test", config, tiny_checkpoint, "--data-root", scenes, "--show-dir", "drawn", *options) == 0
    )
    pictures, sources = sorted(tmp_path.glob("*/drawn/scene-3/*")), list_images(scenes / "test/scene-3/img1")
    assert [each.name for each in pictures] == [each.name for each in sources[:3]]
    assert 0.005 < changed_share(np.hsplit(read_image(pictures[2]), 2)[1], read_image(sources[2])) < 0.5


def test_browse_dataset_draws_the_augmented_boxes(scenes, tmp_path):
    data = [f"train_dataloader.dataset.{each}" for each in (f"data_root={scenes}", "max_frames=2")]
    run_tool(
        "analysis_tools/browse_dataset.py",
        DEMO,
        "--output-dir",
        tmp_path,
        "--not-show",
        "--cfg-options",
        *data,
    )
    assert [read_image(each).shape for each in list_images(tmp_path)] == [(160, 160, 3)] * 2


@pytest.mark.parametrize("name", ["relationtrack_people", "blstm_mtp_r18_mot17", "blstm_mtp_gte_people"])
def test_the_steps_of_mmdets_mot_demo(name, real_data, tmp_path):
    config = str(REPOSITORY / f"configs/{name}.py")
    model = init_track_model(config, str(find_checkpoint(name)), device="cpu")
    visualizer = VISUALIZERS.build(model.cfg.visualizer)
    visualizer.dataset_meta = model.dataset_meta
    sequence = read_sequence(real_data / "MOT17/train/MOT17-09-FRCNN")
    for number in range(3):
        image = read_image(sequence.images[number + 1])
        (sample,) = inference_mot(model, image, frame_id=number, video_len=3)
    visualizer.add_datasample("mot", image[..., ::-1], sample, draw_gt=False, out_file=tmp_path / "a.png")
    assert len(sample.pred_track_instances) >= 3
    assert 0.002 < changed_share(read_image(tmp_path / "a.png"), image) < 0.1


def test_the_average_of_ema_hook_is_saved_resumed_and_tracked_with(scenes, tmp_path):
    options = {
        "custom_hooks": [dict(type="IdentityCountHook"), dict(type="EMAHook", momentum=0.25)],
        "default_hooks.checkpoint.interval": 1,
    }
    train_tiny(scenes, tmp_path, 2, options)
    train_tiny(scenes, tmp_path, 3, options, resume=str(tmp_path / "iter_2.pth"))
    key = "reid_head.loss_identity.classifier.weight"
    before, after = (read_checkpoint(tmp_path / f"iter_{n}.pth") for n in (2, 3))
    # mmengine stores the average as the weights, and the learning weights in its place.
    learning = after["ema_state_dict"][f"module.{key}"]
    assert len(learning) > 1 and not torch.equal(learning, after["state_dict"][key])
    torch.testing.assert_close(after["state_dict"][key], 0.75 * before["state_dict"][key] + 0.25 * learning)
    assert Tracker("relationtrack_demo", tmp_path / "iter_3.pth").num_classes == 1


def test_ema_hook_in_a_scorers_stages(scenes, tmp_path):
    options = NO_VALIDATION | {
        "custom_hooks": [dict(type="EMAHook", momentum=0.5)],
        "train_cfg.max_iters": 5,
        "train_dataloader.dataset.videos": ["scene-0"],
        "model.scorer.encoder.backbone.pretrained": False,
        "model.scorer.encoder.crop_size": (16, 32),
    }
    run_training(prepare_config("blstm_mtp_r18_mot17", tmp_path, scenes, options))
    saved, key = read_checkpoint(tmp_path / "iter_5.pth"), "scorer.corrector.layers.3.bias"
    assert saved["state_dict"][key].any()
    torch.testing.assert_close(saved["state_dict"][key], saved["ema_state_dict"][f"module.{key}"] / 2)


@pytest.mark.parametrize(
    ("config", "path"),
    [("relationtrack_demo", f"detector.{each}") for each in ("backbone", "neck.0", "neck.1", "bbox_head")]
    + [("relationtrack_demo", "reid_head"), ("relationtrack_mot17", "detector.neck.0")]
    + [("blstm_mtp_r18_mot17", f"scorer{each}") for each in ("", ".encoder", ".appearance", ".motion")]
    + [("blstm_mtp_r18_mot17", f"scorer.{each}") for each in ("classifier", "corrector")],
)
def test_init_cfg_loads_one_part(config, path, tmp_path):
    cfg = load_config(config)
    trunk = "detector.backbone" if "detector" in cfg.model else "scorer.encoder.backbone"
    # A trunk that is loaded must download nothing.
    cfg.merge_from_dict({f"model.{trunk}.pretrained": path == trunk})
    source = {key: each + 1 for key, each in MODELS.build(cfg.model).state_dict().items()}
    write_checkpoint({"state_dict": source}, file := tmp_path / "source.pth")
    cfg.merge_from_dict(
        {f"model.{path}.init_cfg": dict(type="Pretrained", checkpoint=str(file), prefix=path)}
    )
    model = MODELS.build(cfg.model)
    model.init_weights()
    loaded = {key for key, each in model.named_parameters() if torch.equal(each, source[key])}
    assert loaded == {key for key, _ in model.named_parameters() if key.startswith(f"{path}.")}


def test_mmdets_scripts_for_configs_logs_and_checkpoints(scenes, tmp_path, capsys):
    (log,) = validated(scenes, tmp_path, {}).glob("*/vis_data/2*.json")
    run_tool(
        "analysis_tools/analyze_logs.py",
        "plot_curve",
        log,
        "--style=default",
        "--keys",
        "loss",
        "--out",
        tmp_path / "a.png",
    )
    run_tool("misc/print_config.py", DEMO)
    run_tool("model_converters/publish_model.py", tmp_path / "iter_2.pth", tmp_path / "model.pth")
    assert read_image(tmp_path / "a.png").any() and "GTEReIDHead" in capsys.readouterr().out
    assert Tracker("relationtrack_demo", *tmp_path.glob("model*.pth")).num_classes == 1
