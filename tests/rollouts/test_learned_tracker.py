"""The learned tracker as a user meets it: trained by the command, and run from the files that it leaves."""

import pickle
import re
import sys

import numpy as np
import pytest
from helpers import mottrack, painted, person, run_program, walking
from hypothesis import given
from hypothesis import strategies as st
from mmdet.registry import MODELS
from torch.utils.data import DataLoader

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.rollouts.player import Player
from mottrack_plugin.tracking.learned.interface import (
    APPEARANCE_FEATURES,
    DETECTION_FEATURES,
    PAIR_FEATURES,
    TRACK_FEATURES,
    Inputs,
)

SHORT = ("train_cfg.first_clips=2", "train_cfg.batch_shards=4", "default_hooks.checkpoint.interval=10")


def train(scenes, folder, *options):
    arguments = ("--data-root", scenes / "train", "--work-dir", folder, *options, *SHORT)
    assert mottrack("train", "fusion_own_data", *arguments) == 0
    return folder / "tracker.py"


@pytest.fixture(scope="module")
def config(scenes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    train(scenes, folder, "--cfg-options", "train_cfg.max_iters=10")
    return train(
        scenes,
        folder,
        "--resume",
        "--cfg-options",
        "train_cfg.max_iters=20",
        "train_dataloader.num_workers=1",
    )


def two(frame, score=0.9):
    return [[*person(3 * frame), 0.9], [*person(400 - 3 * frame), score]]


def test_a_resumed_run_gives_its_held_out_score_before_and_after(config):
    scores = re.match(
        r"# held out \(scene-1 with simulated detections\): HOTA (\S+) before, (\S+) ", config.read_text()
    )
    assert all(20 < float(each) < 100 for each in scores.groups()) and scores[1] != scores[2]


def test_workers_play_the_clips_with_the_latest_weights():
    network = MODELS.build(dict(type="AssociationNetwork"))
    player = Player(network)
    counts = {"tracks": TRACK_FEATURES, "pairs": PAIR_FEATURES, "appearance": APPEARANCE_FEATURES}
    inputs = Inputs(
        **{name: np.zeros((0, width), np.float32) for name, width in counts.items()},
        detections=np.zeros((1, DETECTION_FEATURES), np.float32),
        **dict.fromkeys(["rows", "columns"], np.zeros(0, int)),
    )
    loader = DataLoader(range(9), num_workers=1, collate_fn=lambda _: player.decide(inputs).birth_odds[0])
    odds = iter(loader)
    assert next(odds) == 1
    network.birth[-1].bias.data.fill_(7)
    player.follow(network)
    assert list(odds)[-1] == 7


def test_it_tracks_without_frames_and_without_torch(config, tmp_path):
    code = f"""
import sys
from mottrack_plugin import Tracker
tracker = Tracker(tracker={str(config)!r})
assert [tracker.update(None, [[t, 0, t + 40, 100, 0.9]]).ids.tolist() for t in range(9)] == [[1]] * 9
print(len(tracker.predict()), len(tracker.update(None, [])), "torch" in sys.modules)
"""
    assert run_program(tmp_path, sys.executable, "-c", code) == "1 0 False\n"


def test_frames_may_come_and_go_and_a_pickle_goes_on_alike(config):
    def step(tracker, frame):
        return tracker.update(painted(frame)[0] if frame % 3 else None, walking(frame))

    tracker = Tracker(tracker=config, device="cpu")
    first, *_ = [step(tracker, frame) for frame in range(5)]
    copy = pickle.loads(pickle.dumps(tracker))
    for frame in range(5, 9):
        tracks = step(tracker, frame)
        assert tracks.ids.tolist() == first.ids.tolist() != []
        np.testing.assert_array_equal(step(copy, frame).boxes, tracks.boxes)


@pytest.mark.parametrize("limit", ["min_score", "birth_score"])
def test_a_limit_on_scores_is_hard(config, limit):
    for value, expected in ((0.79, [1, 2]), (0.81, [1])):
        tracker = Tracker(tracker=config, **{limit: value})
        assert [tracker.update(None, two(t, 0.8)) for t in range(20)][-1].ids.tolist() == expected


@pytest.mark.parametrize(
    "embeddings", [np.ones((3, 4)), np.ones((2, 5)), np.full((2, 4), np.nan), [1, 2], "ab"]
)
def test_bad_embeddings_are_refused_and_cost_no_frame(config, embeddings):
    tracker = Tracker(tracker=config)
    tracker.update(None, two(0), embeddings=np.eye(4)[:2])
    with pytest.raises(InputError, match="embeddings"):
        tracker.update(None, two(1), embeddings=embeddings)
    assert tracker.update(None, two(1), embeddings=np.eye(4)[:2]).frame == 2


def test_what_it_cannot_do_is_refused(config):
    with pytest.raises(InputError, match="no assigner with a delay"):
        Tracker(tracker=config, assignment="mht")


@given(st.integers(0, 10**6), st.sampled_from([0.1, 7, 30]))
def test_invariants_on_random_boxes(config, seed, frame_rate):
    random, tracker = np.random.default_rng(seed), Tracker(tracker=config, frame_rate=frame_rate)
    for _ in range(12):
        count = random.integers(6)
        corners = random.uniform(0, 60, (count, 2))
        rows = np.hstack([corners, corners + random.uniform(0.1, 90, (count, 2)), random.random((count, 1))])
        tracks = tracker.update(
            None, rows, embeddings=random.random((count, 3)) if random.integers(2) else None
        )
        taken = tracks.detection_index[tracks.detection_index >= 0]
        assert (np.diff(tracks.ids, prepend=0) > 0).all() and len(set(taken)) == len(taken)
        assert (tracks.boxes[:, 2:] > tracks.boxes[:, :2]).all() and np.isfinite(tracks.boxes).all()


def id_of_first_after_hiding(embed, **settings):
    """Two who stand close together go out of sight for a second, and come back in each other's place."""
    random, tracker = np.random.default_rng(0), Tracker(**settings)
    looks = random.standard_normal((5, 64))
    for places in [(100, 130)] * 40 + [None] * 30 + [(130, 100)] * 5:
        lefts, kept = [*(places or (0, 0)), 400, 600, 800], slice(0 if places else 2, None)
        rows = [[*(person(x) + random.normal(0, 1, 4)), 0.9] for x in lefts]
        embeddings = embed(looks, random.standard_normal(looks.shape))
        tracks = tracker.update(None, rows[kept], embeddings=embeddings[kept])
    return tracks.ids[tracks.detection_index == 0].item()


def test_embeddings_decide_only_as_far_as_they_have_told_objects_apart():
    assert id_of_first_after_hiding(lambda looks, noise: looks + 0.3 * noise) == 1
    assert id_of_first_after_hiding(lambda looks, noise: looks + 0.3 * noise, appearance=False) == 2
    assert id_of_first_after_hiding(lambda looks, noise: looks[:1] + 0.3 * noise) == 2
    assert id_of_first_after_hiding(lambda looks, noise: noise) == 2
