import os
from pathlib import Path

import pytest
import torch
from helpers import train_tiny
from hypothesis import settings
from mmengine.registry import init_default_scope

import mottrack_plugin  # noqa: F401
from mottrack_plugin.datasets.walkers import write_scene

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def folder_from(variable, content):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a folder with {content}")
    return Path(os.environ[variable])


@pytest.fixture(autouse=True)
def seeded_in_mmdet_scope():
    init_default_scope("mmdet")
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def real_data():
    return folder_from("MOTTRACK_DATA", "real MOT17 data (see docs/contributing.md)")


@pytest.fixture(scope="session")
def fairmot_reference():
    return folder_from("MOTTRACK_FAIRMOT_REFERENCE", "FairMOT's reference outputs (see docs/contributing.md)")


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp("scenes")
    for seed, subset in enumerate(["train", "train", "val", "test"]):
        write_scene(root / subset / f"scene-{seed}", seed, length=60)
    return root


@pytest.fixture(scope="session")
def tiny_checkpoint(scenes, tmp_path_factory):
    """A model trained just long enough to find walkers."""
    work_dir = tmp_path_factory.mktemp("tiny")
    train_tiny(scenes, work_dir, 120, {"train_dataloader.batch_size": 4})
    return work_dir / "iter_120.pth"
