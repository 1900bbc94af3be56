"""How well appearance alone tells a track's own detection from the others, by the length of the gap."""

from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from mottrack_plugin.datasets import EpisodeDataset
from mottrack_plugin.models import PairScorer
from mottrack_plugin.models.mot.episode_player import EpisodePlayer, ScoredFrame

GAPS = {"1": (1, 1), "2-5": (2, 5), "6-15": (6, 15), "16-30": (16, 30), "31-60": (31, 60)}


def val_episodes(data_root: Path, videos: list[str] | None) -> EpisodeDataset:
    """Val-half's jittered true boxes. Runs of them are kept from the tracks, to make long gaps."""
    return EpisodeDataset(
        str(data_root),
        split="val-half",
        videos=videos,
        classes=(1,),
        clip_boxes=False,
        stride=10,
        scored_frames=10,
        max_lost_seconds=2.0,
        drops={"rates": (0.3, 0.6), "mean_length": 25},
    )


@torch.no_grad()
def auc_by_gap(scorer: PairScorer, episodes: EpisodeDataset, feature_dir: Path) -> list[float]:
    """In percent, for each of ``GAPS``, over all pairs of a living track and a detection."""
    episodes.use_features(scorer.encoder.encode, scorer.encoder.fingerprint(), feature_dir)
    player = EpisodePlayer(scorer)
    frames: list[ScoredFrame] = []
    for stream, video in enumerate(episodes.videos):
        for position in range(len(video.images) // episodes.stride):
            episode = episodes.real_episode(stream, position)
            frames += player.play(
                episode, scorer.embed(scorer.tensor(episode.batch.appearance)), "appearance"
            )
    log_odds = torch.cat([frame.log_odds for frame in frames]).cpu().numpy()
    is_same = np.concatenate([frame.is_same for frame in frames])
    gaps = np.concatenate([frame.gaps for frame in frames])
    bins = [(gaps >= low) & (gaps <= high) for low, high in GAPS.values()]
    return [100 * roc_auc_score(is_same[inside], log_odds[inside]) for inside in bins]
