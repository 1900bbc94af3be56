import math

import numpy as np
import pytest
import torch
from helpers import randomize

from mottrack_plugin import InputError
from mottrack_plugin.config_files import find_checkpoint
from mottrack_plugin.models import AssociationNetwork
from mottrack_plugin.models.association.layers import RivalPooling
from mottrack_plugin.models.association.model import choice_loss
from mottrack_plugin.models.checkpoints import read_checkpoint
from mottrack_plugin.perception import AssociationWeights
from mottrack_plugin.perception.association_export import export_association
from mottrack_plugin.tracking.learned.interface import (
    APPEARANCE_FEATURES,
    DETECTION_FEATURES,
    OFFSET_GAIN,
    PAIR_FEATURES,
    TRACK_FEATURES,
    Inputs,
)
from mottrack_plugin.tracking.motion.trail import DISPLACEMENTS


def frame(tracks, detections, share=0.6):
    rows, columns = torch.nonzero(torch.rand(tracks, detections) < share).T.contiguous()
    shapes = ((tracks, TRACK_FEATURES), (detections, DETECTION_FEATURES), (len(rows), PAIR_FEATURES))
    return Inputs(*map(torch.randn, shapes), torch.randn(len(rows), APPEARANCE_FEATURES), rows, columns)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    randomize(network := AssociationNetwork(), std=0.15)
    return network.requires_grad_(False)


@pytest.fixture(scope="module")
def export(network, tmp_path_factory):
    export_association(network, path := tmp_path_factory.mktemp("export") / "association.onnx")
    return path


def test_pooling_is_a_smooth_maximum_over_the_other_pairs():
    pooling, inputs = RivalPooling(6, 3, pools=True), frame(4, 5)
    states = torch.randn(len(inputs.rows), 6)
    messages, pooled = pooling.message(states), pooling(states, inputs)[0]
    for pair, state in enumerate(states):
        is_other = torch.arange(len(states)) != pair
        rivals = [messages[is_other & (owners == owners[pair])] for owners in (inputs.rows, inputs.columns)]
        others = [torch.cat([torch.zeros(1, 3), each]).logsumexp(dim=0) for each in rivals]
        torch.testing.assert_close(pooled[pair], state + pooling.merge(torch.cat([state, *others])).relu())


@pytest.mark.parametrize("pools", [True, False])
def test_only_pooling_lets_a_rival_change_a_pairs_odds(pools):
    randomize(network := AssociationNetwork(pools=pools), std=0.15)
    inputs = frame(2, 1, share=1)
    before = network(*inputs).match_odds[0]
    inputs.tracks[1] += 1
    assert (network(*inputs).match_odds[0] != before) == pools


def test_appearance_can_only_add_its_evidence_to_a_match(network):
    inputs = frame(3, 3, share=1)
    before = network(*inputs)
    inputs.appearance[0] += 1
    after = network(*inputs)
    assert after.match_odds[0] > before.match_odds[0]
    torch.testing.assert_close((after.match_odds[1:], *after[1:]), (before.match_odds[1:], *before[1:]))


def test_the_shipped_export_is_of_the_shipped_checkpoint():
    weights, network = read_checkpoint(find_checkpoint("fusion_association")), AssociationNetwork()
    network.load_state_dict(
        {key.removeprefix("association."): each for key, each in weights["state_dict"].items()}
    )
    torch.manual_seed(0)
    inputs = frame(6, 6)
    exported = AssociationWeights().decide(Inputs(*(each.numpy() for each in inputs)))
    # The checkpoint is in half precision.
    for ours, expected in zip(exported, network.requires_grad_(False)(*inputs), strict=True):
        np.testing.assert_allclose(ours, expected, atol=0.05, rtol=0.02)


def test_no_weights_can_move_a_box_that_stands_still(network):
    inputs = frame(3, 3)
    inputs.tracks[:, : 4 * DISPLACEMENTS] = inputs.pairs[:, :4] = 0
    decisions = network(*inputs)
    assert not decisions.matched_offsets.any() and not decisions.missed_offsets.any()


def test_an_untrained_network_reports_a_box_between_detection_and_prediction():
    inputs = frame(3, 3)
    offsets = AssociationNetwork()(*inputs).matched_offsets
    torch.testing.assert_close(offsets, 0.75 * inputs.pairs[:, :4] / OFFSET_GAIN)


def test_choice_loss_by_hand():
    odds, owners = torch.tensor([2.0, 3, 4, 5, 6]).log(), torch.tensor([0, 0, 1, 2, 2])
    # The first is to take 2 of 1 + 2 + 3; the second none; the third none or 5; the fourth has no choice.
    loss = choice_loss(odds, torch.tensor([1, 0, 0, math.nan, 0]), owners, 4)
    assert loss.item() == pytest.approx(-math.log(2 / 6 * 1 / 5 * 6 / 12))


@pytest.mark.parametrize("counts", [(0, 0), (0, 3), (3, 0), (1, 1), (40, 30)])
def test_the_export_decides_as_torch_does(network, export, counts):
    inputs = frame(*counts)
    exported = AssociationWeights(export).decide(Inputs(*(each.numpy() for each in inputs)))
    for ours, expected in zip(exported, network(*inputs), strict=True):
        np.testing.assert_allclose(ours, expected, atol=2e-3)


def test_other_files_are_refused(export, tmp_path):
    (cut := tmp_path / "cut.onnx").write_bytes(export.read_bytes()[:5000])
    (other := tmp_path / "other.onnx").write_bytes(
        export.read_bytes().replace(b"association_l", b"Association_l")
    )
    for path, cause in (
        (cut, "not a usable ONNX"),
        (other, "no association network"),
        (tmp_path / "x", "no such"),
    ):
        with pytest.raises(InputError, match=cause):
            AssociationWeights(path)
