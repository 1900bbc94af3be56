import numpy as np
import pytest
import torch
from helpers import person
from mmdet.registry import MODELS

from mottrack_plugin.config_files import load_config
from mottrack_plugin.datasets import EpisodeDataset, StepSampler
from mottrack_plugin.datasets.episode_sampling import Drops
from mottrack_plugin.datasets.jitter import DETECTOR_ERRORS, jitter_boxes
from mottrack_plugin.models.mot.episode_player import EpisodePlayer
from mottrack_plugin.structures.boxes import pairwise_iou


def dataset_of(scenes, folder, **options):
    """Its features are the boxes themselves, which shows where each came from."""
    dataset = EpisodeDataset(str(scenes), split="all", **options)
    dataset.use_features(lambda image, boxes: boxes, "boxes", folder)
    return dataset


def test_jitter_has_half_the_variance_and_keeps_the_overlap():
    boxes, random = np.tile(person(0), (4000, 1)), np.random.default_rng(0)
    x1, y1, x2, y2 = (jitter_boxes(boxes, DETECTOR_ERRORS[1], random) - boxes).T
    errors = np.std([(x1 + x2) / 80, (y1 + y2) / 200, (x2 - x1) / 40, (y2 - y1) / 100], axis=1)
    np.testing.assert_allclose(errors, np.array([0.046, 0.034, 0.056, 0.054]) / 2**0.5, rtol=0.05)
    assert 0.5 <= pairwise_iou(boxes[:1], jitter_boxes(boxes, np.full(4, 0.4), random)).min() < 0.51


@pytest.mark.parametrize(("mean_length", "expected_run"), [(None, 1 / 0.7), (8, 8)])
def test_drops_have_their_rate_and_length_and_spare_the_ends(mean_length, expected_run):
    is_seen = np.ones((2000, 20), dtype=bool)
    is_seen[:5] = is_seen[-5:] = False
    kept = Drops((0.3, 0.3), mean_length).kept(is_seen, np.random.default_rng(0))
    assert kept[[5, -6]].all() and not kept[~is_seen].any()
    dropped = ~kept[5:-5]
    assert dropped.mean() == pytest.approx(0.3, abs=0.02)
    assert dropped.sum() / (dropped[1:] & ~dropped[:-1]).sum() == pytest.approx(expected_run, rel=0.1)


def test_real_and_random_episodes_take_turns(scenes, tmp_path):
    dataset = dataset_of(scenes, tmp_path)
    episodes = [dataset[0, step]["inputs"] for step in range(60)]
    assert [(each.stream, each.start) for each in episodes[:8:2]] == [(0, 0), (1, 0), (0, 1), (1, 1)]
    flips = []
    for episode in episodes[1::2]:
        frames, tracks = episode.slots.shape
        assert episode.stream is None and 2 <= frames <= 40 and tracks <= 8
        assert episode.first_scored == frames - 1 and (episode.slots[-1] >= 0).all()
        batch = episode.batch
        mirrored = np.abs(batch.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (320, 0, 320, 0))
        fits = [
            pairwise_iou(boxes, batch.true_boxes).diagonal().min() > 0.45 for boxes in (batch.boxes, mirrored)
        ]
        flips.append(fits[1])
        assert (
            any(fits)
            and pairwise_iou(batch.appearance.astype(float), batch.true_boxes).diagonal().min() > 0.45
        )
        assert all(len(set(batch.identities[slots[slots >= 0]])) == 1 for slots in episode.slots.T)
    assert 5 < sum(flips) < 25


@pytest.mark.parametrize(("ranks", "stride", "steps"), [(8, 1, 28), (8, 10, 4), (2, 10, 12), (3, 1, 40)])
def test_each_rank_slides_through_other_windows(ranks, stride, steps, scenes, tmp_path, monkeypatch):
    dataset, windows = dataset_of(scenes, tmp_path, stride=stride), []
    for rank in range(ranks):
        monkeypatch.setattr("mottrack_plugin.datasets.sampler.get_dist_info", lambda rank=rank: (rank, ranks))
        sampler = StepSampler(dataset, seed=0)
        sampler.steps = range(0, steps, 2)
        episodes = [dataset[item]["inputs"] for item in sampler]
        windows.append([(each.stream, each.start) for each in episodes])
        for stream in (0, 1):
            starts = [each.start for each in episodes if each.stream == stream]
            assert starts and (np.diff(starts) == stride).all()
    assert all(len(set(in_one_step)) == ranks for in_one_step in zip(*windows, strict=True))
    # Two videos of 60 frames have only so many windows.
    assert len({each for played in windows for each in played}) == min(ranks * steps // 2, 2 * 60 // stride)


def test_held_out_people_reach_only_the_later_stages(scenes, tmp_path):
    dataset, people = dataset_of(scenes, tmp_path, held_out_share=0.25), {}
    for dataset.stage in ("identity", "corrector"):
        people[dataset.stage] = {
            each for step in range(200) for each in dataset[0, step]["inputs"].identities
        }
    assert (len(people["identity"]), len(people["corrector"])) == (12, 16)


def test_features_are_computed_once_for_each_encoder(scenes, tmp_path):
    dataset, frames = EpisodeDataset(str(scenes), split="all"), []
    for fingerprint, expected in (("a", 120), ("a", 120), ("b", 240)):
        dataset.use_features(lambda image, boxes: frames.append(1) or boxes, fingerprint, tmp_path)
        assert len(frames) == expected


@pytest.mark.parametrize(("stride", "scored_frames"), [(10, 10), (1, 1)])
def test_carried_state_equals_one_long_episode_but_carries_no_gradient(
    stride, scored_frames, scenes, tmp_path
):
    scorer = MODELS.build(load_config("blstm_mtp_r18_mot17").model.scorer)
    projection = torch.randn(4, 64, requires_grad=True)

    def play(player, dataset, position):
        episode = dataset.real_episode(0, position)
        embeddings = torch.sin(scorer.tensor(episode.batch.true_boxes) @ projection).detach().requires_grad_()
        return embeddings, list(player.play(episode, embeddings, "joint"))

    options = dict(jitter_range=(0, 0), scored_frames=scored_frames, max_lost_seconds=0.3)
    _, whole = play(EpisodePlayer(scorer), dataset_of(scenes, tmp_path, window=30, **options), 0)
    player, dataset = EpisodePlayer(scorer), dataset_of(scenes, tmp_path, window=10, stride=stride, **options)
    *_, (earlier_embeddings, _), (embeddings, last) = (
        play(player, dataset, at) for at in range(20 // stride + 1)
    )

    torch.testing.assert_close(*(torch.cat([each.log_odds for each in run]) for run in (last, whole)))
    gradients = torch.autograd.grad(
        last[-1].log_odds.sum(), [earlier_embeddings, embeddings], allow_unused=True
    )
    assert gradients[0] is None and gradients[1][:4].abs().sum() > 0


def test_new_track_simulation_hides_only_the_true_track_from_the_pool(scenes, tmp_path):
    scorer = MODELS.build(load_config("blstm_mtp_r18_mot17").model.scorer)
    episode = dataset_of(scenes, tmp_path).real_episode(0, 0)
    embeddings = torch.eye(64)[episode.batch.identities]
    (plain,), (hidden,) = (
        EpisodePlayer(scorer).play(episode, embeddings, "appearance", prob) for prob in (0, 1)
    )
    assert ((plain.log_odds == hidden.log_odds).numpy() == plain.is_same).all()
