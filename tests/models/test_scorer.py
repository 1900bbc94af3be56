import math

import numpy as np
import pytest
import torch
from helpers import detections, person, randomize

from mottrack_plugin.formats.crops import cut_crops
from mottrack_plugin.models import (
    BilinearLSTM,
    BoxCorrector,
    CropEncoder,
    FocalPairLoss,
    MotionLSTM,
    MultiTrackPooling,
)
from mottrack_plugin.models.losses.contrastive import contrastive_loss
from mottrack_plugin.models.scorers.pair_scorer import Candidates
from mottrack_plugin.perception import PairScorers
from mottrack_plugin.tracking import Gate, TrackTable
from mottrack_plugin.tracking.clock import Clock
from mottrack_plugin.tracking.cues.pair_features import pair_cues
from mottrack_plugin.tracking.life_cycle import LifeCycle
from mottrack_plugin.tracking.motion import ConstantVelocityMotion


@pytest.mark.parametrize("tracks", [1, 2, 300])
def test_pooling_equals_the_literal_leave_one_out_maximum(tracks):
    responses = torch.rand(tracks, 5, 3, dtype=torch.float64, requires_grad=True)
    literal = torch.stack(
        [
            torch.cat([responses[:own], responses[own + 1 :], 0 * responses[:1]]).max(dim=0).values
            for own in range(tracks)
        ]
    )
    pooled, weights = MultiTrackPooling()(responses), torch.rand_like(responses)
    assert torch.equal(pooled, literal)
    torch.testing.assert_close(
        *(torch.autograd.grad((each * weights).sum(), responses) for each in (pooled, literal))
    )


def test_pooling_with_ties_and_with_nothing():
    pooling = MultiTrackPooling()
    assert pooling(torch.tensor([2.0, 2.0, 1.0])[:, None, None]).flatten().tolist() == [2, 2, 2]
    assert pooling(torch.zeros(0, 4, 8)).shape == (0, 4, 8)
    assert pooling(torch.zeros(3, 0, 8)).shape == (3, 0, 8)


def literal_lstm(cell, x, h, c):
    i, f, g, o = (cell.weight_ih @ x + cell.bias_ih + cell.weight_hh @ h + cell.bias_hh).chunk(4)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c


def test_bilinear_lstm_equals_its_equations():
    lstm = randomize(BilinearLSTM(feature_channels=5, num_templates=3))
    history, candidates = torch.randn(4, 2, 5), torch.randn(6, 5)
    state = torch.zeros(2, lstm.state_size)
    for features in history:
        state = lstm.step(state, features)
    for track, responses in enumerate(lstm(state, candidates)):
        h = c = torch.zeros(15)
        for x in history[:, track]:
            h, c = literal_lstm(lstm.cell, x, h, c)
        torch.testing.assert_close(responses, torch.stack([(h.reshape(3, 5) @ x).relu() for x in candidates]))


def test_a_new_lstm_can_start_as_running_averages():
    lstm = BilinearLSTM(64, 2, momenta=(0.5, 0.9), cosine_scale=1.0)
    embeddings = torch.nn.functional.normalize(torch.randn(6, 64), dim=1)
    state, averages = torch.zeros(1, lstm.state_size), torch.zeros(2, 64)
    for embedding in embeddings:
        state = lstm.step(state, embedding[None])
        averages = torch.tensor([[0.5], [0.9]]) * (averages - embedding) + embedding
    cosines = embeddings @ torch.nn.functional.normalize(averages, dim=1).T
    torch.testing.assert_close(lstm(state, embeddings)[0], cosines.relu(), atol=0.01, rtol=0)


def test_motion_lstm_equals_its_equations():
    lstm = randomize(MotionLSTM(hidden_channels=6))
    inputs = lstm.embed(torch.tensor([[100.0, 50, 140, 150], [0, 0, 200, 400]]), (1000, 500))
    mean, std = torch.tensor(
        [[3.13407819, 4.4261435, 1.90255835, 0.42575831], [1.90437055, 2.41598032, 1.56631271, 0.4068819]]
    )
    torch.testing.assert_close(inputs[0], lstm.encode((torch.tensor([1, 1, 2, 0.4]) - mean) / std).relu())

    state = torch.randn(2, 12)
    expected = lstm.output(literal_lstm(lstm.cell, inputs[0], *state[1].chunk(2))[0]).relu()
    torch.testing.assert_close(lstm(state, inputs, torch.tensor([1]), torch.tensor([0]))[0], expected)
    missed = lstm.step(state, torch.tensor([1]), inputs[:1])[0]
    torch.testing.assert_close(missed, torch.cat(literal_lstm(lstm.cell, torch.zeros(6), *state[0].chunk(2))))


def test_focal_pair_loss_with_and_without_mining():
    p, is_same = [0.9, 0.3, 0.2, 0.6], [True, True, False, False]
    terms = [
        -4 * (1 - q) ** 2 * math.log(q) if same else -(q**2) * math.log(1 - q)
        for q, same in zip(p, is_same, strict=True)
    ]
    loss, arguments = FocalPairLoss(hard_pairs=2), (torch.tensor(p).logit(), torch.tensor(is_same))
    assert loss(*arguments).item() == pytest.approx(sum(terms) / 4)
    assert loss(*arguments, hard_mining=True).item() == pytest.approx((terms[1] + terms[3]) / 2)


def test_contrastive_loss_by_hand():
    embeddings = torch.tensor([[2.0, 0], [0.6, 0.8], [0, 1]])
    terms = [math.log(1 + math.exp((stranger - 0.6) / 0.5)) for stranger in (0, 0.8)]
    assert contrastive_loss(embeddings, torch.tensor([7, 7, 3]), 0.5).item() == pytest.approx(sum(terms) / 2)


def test_the_corrector_starts_idle_and_learns_to_move_boxes():
    corrector, features = BoxCorrector(8), torch.randn(3, 8)
    boxes = torch.tensor([person(0), person(50), person(90)])
    true_boxes = boxes + torch.tensor([[4.0, 0, 4, 0], [0, -8, 0, 0], [-3, 2, 3, 5]])
    torch.testing.assert_close(corrector(features, boxes), boxes)
    optimizer = torch.optim.Adam(corrector.parameters(), 3e-3)
    for _ in range(200):
        optimizer.zero_grad()
        corrector.loss(features, boxes, true_boxes).backward()
        optimizer.step()
    torch.testing.assert_close(corrector(features, boxes), true_boxes, atol=0.2, rtol=0)


def test_crops_are_clipped_and_an_empty_one_is_grey():
    image = np.zeros((20, 30, 3), np.uint8)
    image[:, :10] = 255
    crops = cut_crops(image, np.array([[-40.0, 5, 10, 99], [50, 50, 60, 70]]), (4, 8))
    assert crops.shape == (2, 8, 4, 3)
    assert [np.unique(crop).tolist() for crop in crops] == [[255], [128]]


def test_an_mmdet_backbone_can_encode_crops():
    encoder = CropEncoder(dict(type="ResNet", depth=18, out_indices=(1,)), channels=128, grid=(1, 2)).eval()
    assert encoder.encode(np.zeros((40, 40, 3), np.uint8), np.array([[0.0, 0, 9, 20]] * 3)).shape == (3, 256)


def table_of(*boxes, frame_rate=30):
    """Tracks that started at these boxes a frame ago."""
    life_cycle = LifeCycle(ConstantVelocityMotion(kalman="width"), Gate(), [], [])
    table, clock = TrackTable.empty(), Clock(frame_rate)
    life_cycle.advance(table, clock.tick(None, True))
    table = life_cycle.start(table, detections(*boxes), np.arange(len(boxes)))
    life_cycle.advance(table, clock.tick(None, True))
    return table


def test_geometry_cues_by_hand():
    boxes = np.array([person(20), [20, 100, 60, 150]], dtype=float)
    cues, overlap = pair_cues(table_of(person(0), frame_rate=15), boxes, np.array([0]), np.array([0]))
    np.testing.assert_allclose(overlap, [[1 / 3, 1 / 5]])
    np.testing.assert_allclose(
        cues, [[2 / 3, 2 / 3, math.log(3), 0, 0, 0, math.log(2) / 2, 0, 2 / 3, 1]], atol=1e-9
    )


@pytest.fixture(scope="module")
def starter():
    return PairScorers(device="cpu").named("scorer").model


def painted_embedding(scorer, shirt, trousers, seed):
    image = np.random.default_rng(seed).integers(90, 130, (128, 64, 3), dtype=np.uint8)
    image[20:70, 8:56], image[70:125, 16:48] = shirt, trousers
    return scorer.embed(scorer.tensor(scorer.encoder.encode(image, np.array([[0.0, 0, 64, 128]]))))


@torch.no_grad()
def probability_for_first(scorer, remembered, embedding, head, keys=None, rivals=None):
    """The detection lies midway between two tracks, so that position cannot decide."""
    boxes = [person(300 + 30 * index) for index in range(len(remembered))]
    table, memory = table_of(*boxes), torch.zeros(len(boxes), scorer.memory_size)
    table.keys = table.keys if keys is None else np.array(keys)
    memory = scorer.remember(
        memory, np.arange(len(boxes)), Candidates(torch.cat(remembered), table.boxes, (1920, 1080))
    )
    candidates = Candidates(embedding, np.array([person(315)]), (1920, 1080))
    return scorer(memory, table, candidates, (np.array([0]), np.array([0])), head, rivals).sigmoid().item()


@pytest.mark.parametrize("head", ["appearance", "joint"])
def test_a_look_alike_among_the_other_tracks_lowers_the_probability(head, starter):
    red, twin, seen = (painted_embedding(starter, (40, 40, 200), (30, 30, 30), seed) for seed in range(3))
    stranger = painted_embedding(starter, (230, 230, 230), (190, 110, 40), 3)
    with_stranger = probability_for_first(starter, [red, stranger], seen, head)
    with_twin = probability_for_first(starter, [red, twin], seen, head)
    assert with_stranger > 0.5
    assert with_twin < with_stranger - 0.05


@torch.no_grad()
def test_a_pairs_score_does_not_depend_on_which_other_pairs_are_scored(starter):
    table = table_of(*[person(9 * index) for index in range(80)])
    candidates = Candidates(starter.embed(torch.rand(80, 2048)), table.boxes + 3, (1920, 1080))
    memory = starter.remember(torch.zeros(80, starter.memory_size), np.arange(80), candidates)
    everything = starter(memory, table, candidates, tuple(np.indices((80, 80)).reshape(2, -1)))
    diagonal = starter(memory, table, candidates, (np.arange(80), np.arange(80)))
    torch.testing.assert_close(everything.reshape(80, 80).diagonal(), diagonal, atol=1e-4, rtol=0)


def test_branches_of_one_track_are_not_each_others_rivals(starter):
    embedding = painted_embedding(starter, (40, 40, 200), (30, 30, 30), 0)
    alone = probability_for_first(starter, [embedding], embedding, "appearance")
    as_sibling = probability_for_first(
        starter, [embedding, embedding], embedding, "appearance", [4, 4], np.array([[False], [True]])
    )
    assert as_sibling == pytest.approx(alone, abs=1e-5)


@torch.no_grad()
def test_a_miss_leaves_the_appearance_memory_alone(starter):
    memory, size = torch.randn(2, starter.memory_size), starter.appearance.state_size
    after = starter.remember(
        memory, np.array([1]), Candidates(torch.randn(1, 64), np.array([person(0)]), (640, 480))
    )
    assert torch.equal(after[0, :size], memory[0, :size])
    assert not torch.equal(after[0, size:], memory[0, size:]) and not torch.equal(
        after[1, :size], memory[1, :size]
    )
