"""What the mending network is taught, and a training run as a user would start it."""

from dataclasses import replace

import numpy as np
import torch
from helpers import REPOSITORY, mottrack

from mottrack_plugin import mend
from mottrack_plugin.config_files import find_checkpoint
from mottrack_plugin.datasets.simulation.clip import BoxClip, boxes_as_rows
from mottrack_plugin.models import MendingNetwork
from mottrack_plugin.models.checkpoints import read_checkpoint
from mottrack_plugin.offline.interface import LINK_STANDS, Decisions
from mottrack_plugin.perception.mending import MendingWeights
from mottrack_plugin.pipeline.mending import build_mender
from mottrack_plugin.rollouts import hindsight
from mottrack_plugin.rollouts.mistakes import spoiled, true_tracks


class Loyal:
    def decide(self, inputs):
        return Decisions(5 * inputs.pairs[:, LINK_STANDS], None, None)


def passing(seed=0):
    frames, ids = np.arange(100).repeat(2), np.tile([0, 1], 100)
    corners = np.column_stack([np.where(ids, 400 - 3 * frames, 100 + 3 * frames), 100 + 20 * ids])
    truth = boxes_as_rows(
        frames, ids, np.hstack([corners, corners + np.array([40, 100])]).astype(float), np.ones(200)
    )
    return BoxClip(np.arange(100) / 30, (640, 480), truth, random=np.random.default_rng(seed))


def wrong_links(tracklets, clip):
    """Of those that stand, and of the others."""
    ((inputs, targets),), _ = hindsight.mend(build_mender({}, Loyal()), tracklets, clip)
    stands = inputs.pairs[:, LINK_STANDS] > 0
    return targets.is_same[stands] < 0.5, targets.is_same[~stands] < 0.5


def test_the_links_of_a_swap_are_wrong_and_those_across_it_right():
    tracklets = true_tracks(clip := passing())
    standing, others = wrong_links(tracklets, clip)
    assert len(standing) and not standing.any() and len(others) and others.all()
    ids = np.where(tracklets.frames > 50, 3 - tracklets.ids, tracklets.ids)
    standing, others = wrong_links(replace(tracklets, ids=ids), clip)
    assert standing.sum() >= 2 and (~others).sum() >= 2


def test_spoiled_tracks_still_have_one_box_in_a_frame():
    runs = [spoiled(true_tracks(passing()), passing(seed)) for seed in range(40)]
    assert all(len(set(zip(each.frames, each.ids, strict=True))) == len(each) for each in runs)
    assert any(len(each) < 200 for each in runs) and any(len(set(each.ids)) > 2 for each in runs)


def test_a_training_run_leaves_a_network_that_mends(scenes, tmp_path):
    config = tmp_path / "own_mending.py"
    config.write_text(
        f"_base_ = [{str(REPOSITORY / 'configs/offline_mending.py')!r}]\n"
        'train_dataloader = dict(dataset=dict(sources=[dict(folder=".")]))\n'
        "train_cfg = dict(max_iters=9, first_clips=4, batch_shards=2)\n"
    )
    assert mottrack("train", config, "--data-root", scenes / "train", "--work-dir", tmp_path / "run") == 0
    rows = [[n, 7, 2 * n, 0, 2 * n + 40, 100] for n in range(30) if n != 9]
    assert mend(rows, mending_weights=tmp_path / "run/mending.onnx").ids.tolist() == [1] * 30


def test_the_shipped_export_is_of_the_shipped_checkpoint():
    weights, network = read_checkpoint(find_checkpoint("offline_mending"))["state_dict"], MendingNetwork()
    network.load_state_dict({key.removeprefix("association."): each for key, each in weights.items()})
    ((inputs, _),), _ = hindsight.mend(build_mender({}, Loyal()), true_tracks(clip := passing()), clip)
    expected = network.requires_grad_(False)(*map(torch.from_numpy, inputs)).link_odds
    np.testing.assert_allclose(MendingWeights().decide(inputs).link_odds, expected, atol=1e-3)
