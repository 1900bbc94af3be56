"""Settings as keywords, in a dict and on the command line, and parts of one's own."""

import json
import pickle
from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from helpers import detections, mottrack, painted, person, walking, write_rows, write_sequence
from mmdet.registry import TASK_UTILS

from mottrack_plugin import InputError, Streams, Tracker
from mottrack_plugin.formats.mot_text import read_results
from mottrack_plugin.tracking import Cue, MotionModel, Rule, option


@TASK_UTILS.register_module(force=True)
@dataclass(kw_only=True)
class SpeedLimitCue(Cue):
    max_step: float = option(1.0)

    def score(self, table, found, pairs):
        steps = np.abs(table.last_boxes[pairs[0], 0] - found.boxes[pairs[1], 0])
        return np.where(steps > self.max_step, -np.inf, 0)


@dataclass(kw_only=True)
class FirstOnlyRule(Rule):
    """It has state of its own."""

    has_started = False

    def may_start(self, found, unmatched):
        allowed, self.has_started = unmatched[: 0 if self.has_started else 1], True
        return allowed


def last_ids(tracker):
    output = [tracker.update(None, walking(n)) for n in range(5)] + tracker.flush()
    return output[-1].ids.tolist()


def test_a_setting_is_a_keyword_or_a_key_and_the_keyword_wins():
    config = dict(type="MotionTracker", birth_score=0.85)
    assert last_ids(Tracker(tracker=config)) == last_ids(Tracker(tracker="motion", birth_score=0.85)) == [1]
    assert last_ids(Tracker(tracker=config, birth_score=np.float32(0.5))) == [1, 2]
    assert config == dict(type="MotionTracker", birth_score=0.85)


@pytest.mark.parametrize(
    ("settings", "delay"),
    [
        ({}, 3),
        ({"mht": {"depth": 5}}, 5),
        ({"mht.depth": 5}, 5),
        ({"depth": 5.0, "fill_gaps": 2.0}, 7),
        ({"assigner": "GreedyAssigner"}, 0),
    ],
)
def test_the_ways_to_change_an_assigner(settings, delay):
    tracker = Tracker(tracker=dict(type="MotionTracker", assignment="mht"), **settings)
    assert repr(tracker.delay) == str(delay) and last_ids(tracker) == [1, 2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"birth_scor": 0.3}, "no setting 'birth_scor'; the nearest name is 'birth_score'"),
        ({"framerate": 10}, "the nearest name is 'frame_rate'"),
        ({"extra_cue": "OverlapCue"}, "the nearest name is 'extra_cues'"),
        ({"mht": {"dept": 2}}, "the nearest name is 'depth'"),
        ({"cues": ["OverlapQue"]}, "the nearest name is 'OverlapCue'"),
        ({"cues": [dict(type="OverlapCue", overlap_wait=1)]}, "the nearest name is 'overlap_weight'"),
        ({"birth_score": "0.3"}, "birth_score is '0.3'; it must be a number"),
        ({"birth_score": True}, "birth_score is True; it must be a number"),
        ({"birth_score": None}, "birth_score is None; it must be a number"),
        ({"max_lost_seconds": np.nan}, "max_lost_seconds is nan"),
        ({"confirm_hits": 2.5}, "confirm_hits is 2.5; it must be a whole number"),
        ({"flow_window": 13.5}, "must be a whole number"),
        ({"fill_gaps": 0.5}, "must be a whole number"),
        ({"assignment": "mht", "beam": "wide"}, "beam is 'wide'; it must be a number"),
        ({"assignment": ["mht"]}, "must be one of hungarian, greedy, mht"),
        ({"mht": 3}, "must be a dict"),
        ({"smooth_boxes": "no"}, "must be True or False"),
        ({"position_noise": 0.1}, "must be 4 numbers"),
        ({"position_noise": [1, 1, 1, [1]]}, "must be 4 numbers"),
        ({"score_range": ("0", "9")}, "score_range .* must be 2 numbers"),
        ({"score_range": (9, 0)}, r"must be \(lowest, highest\)"),
        ({"image_size": 640}, r"must be 2 numbers, \(width, height\)"),
        ({"image_size": (640, 0)}, "image_size is 0"),
        ({"class_names": "person"}, "must be a list of names"),
        ({"class_names": {"person": 0}}, "labels as keys"),
        ({"frame_rate": "30"}, "frame_rate is '30'; it must be a number"),
        ({"cues": [dict(overlap_weight=1)]}, "needs a type"),
        ({"cues": ["TimeoutRule"]}, "cues takes a Cue, and TimeoutRule is none"),
        ({"assigner": None}, "assigner takes a.* Assigner"),
        ({"motion": []}, "must be one part"),
        ({"motion": MotionModel}, "ReachGate needs a KalmanMotion as motion"),
        ({"extra_cues": "ScorerCue"}, "needs a pair scorer"),
    ],
)
def test_a_bad_setting_is_refused_at_once_by_name(settings, cause):
    with pytest.raises(InputError, match=cause):
        Tracker(tracker="motion", **settings)


@pytest.mark.parametrize("cue", ["SpeedLimitCue", dict(type="SpeedLimitCue"), SpeedLimitCue, SpeedLimitCue()])
def test_a_cue_of_ones_own(cue):
    tracker = Tracker(tracker="motion", extra_cues=[cue])
    assert last_ids(pickle.loads(pickle.dumps(tracker))) == last_ids(tracker) == []


def test_the_options_of_ones_own_part_are_settings_too():
    assert last_ids(Tracker(tracker="motion", extra_cues="SpeedLimitCue", max_step=3)) == [1, 2]
    with pytest.raises(InputError, match="max_step is -1"):
        Tracker(tracker="motion", extra_cues="SpeedLimitCue", max_step=-1)


def test_each_stream_and_each_video_gets_a_copy_of_a_given_part():
    rule = FirstOnlyRule()
    streams = Streams(tracker="motion", extra_rules=[rule])
    assert last_ids(streams.open("a")) == last_ids(streams.open("b")) == [1] and not rule.has_started
    streams["a"].reset()
    assert last_ids(streams["a"]) == [1]


def test_a_motion_model_need_not_be_a_kalman_filter():
    parts = dict(motion=MotionModel, candidates="OpenGate", cues=[dict(type="OverlapCue", neutral_iou=0.3)])
    tracker = Tracker(tracker="motion", **parts)
    assert last_ids(tracker) == [1, 2] and tracker.predict().boxes.tolist() == [person(12), person(488)]


def test_parts_that_task_utils_built_serve_a_tracker():
    cues = [TASK_UTILS.build(dict(type="OverlapCue", neutral_iou=limit)) for limit in (0.3, 0.99)]
    assert [last_ids(Tracker(tracker="motion", cues=[cue], lone_reach=0)) for cue in cues] == [[1, 2], []]


def test_a_setting_of_another_type_is_refused_with_that_types_name():
    with pytest.raises(
        InputError, match="no setting 'motion_weight'; it belongs to MotionTracker and Fusion"
    ):
        Tracker(motion_weight=1)


def test_any_motion_model_goes_with_any_gate_cues_and_assigner():
    base = Tracker(tracker=dict(type="FusionTracker")).pipeline
    frames = [base.prepare(*prepared(n)) for n in range(5)]
    cost = dict(type="CascadeCostCue", embedding_weight=0, overlap_weight=1)
    for motion, gate, cues, assigner in product(
        ["AdaptiveMotion", "ConstantVelocityMotion", dict(type="ConstantVelocityMotion", kalman="width")],
        ["OpenGate", "ReachGate", "LastBoxGate"],
        [["PriorCue", "OverlapCue", "MotionCue", "AppearanceCue"], [cost], ["ScorerCue", "OverlapCue"]],
        ["OptimalAssigner", "GreedyAssigner", "CascadeAssigner", "MHTAssigner"],
    ):
        parts = dict(motion=motion, candidates=gate, cues=cues, assigner=assigner)
        tracker = base.with_settings(parts).tracker
        output = [*map(tracker.update, frames), *tracker.flush()]
        assert output[-1].ids.tolist() == [1, 2], parts


def prepared(frame):
    image, rows = painted(frame)
    return detections(*(row[:4] for row in rows), image_size=image.shape[1::-1]), image


@pytest.fixture
def command(tmp_path):
    rows = [f"{n},-1,{left},5,10,30,{score}" for n in (1, 2, 3) for left, score in ((5, 0.9), (40, 0.7))]
    sequence = write_sequence(tmp_path / "a", detections=rows)
    return ["track", sequence, "--tracker", "motion", "--detections", "public", "--out", tmp_path / "out"]


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ([], [0.9, 0.7]),
        (["--set", "birth_score=.75"], [0.9]),
        (["--set", "smooth_boxes=false", "max_aspect=None", "--set", "min_score = 0.8"], [0.9]),
        (["--set", "assignment=mht", "mht.depth=2", "beam=inf", "position_noise=1,1,1,1"], [0.9, 0.7]),
        (["--score-range", -1.1, 0.9], [1, 0.9]),
        (["--set", "score_range=(-1.1, 0.9)"], [1, 0.9]),
    ],
)
def test_settings_on_the_command_line(options, scores, command):
    assert mottrack(*command, *options) == 0
    assert read_results(command[-1] / "a.txt").at(3).scores.tolist() == scores


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "birth-score=0.3"], "the nearest name is 'birth_score'"),
        (["--set", "birth_score=0,3"], "must be a number"),
        (["--set", "birth_score="], "must be a number"),
        (["--set", "birth_score.low=1"], "must be a number"),
        (["--set", "frame_rate=10"], "the command's own options"),
        (["--score-range", 1, 0], "must be (lowest, highest)"),
    ],
)
def test_bad_settings_on_the_command_line(options, cause, command, capsys):
    assert mottrack(*command, *options) == 2 and cause in capsys.readouterr().err
    assert not list(command[-1].glob("*.txt"))


def test_eval_compares_several_results_in_one_table(tmp_path, capsys):
    truth = [f"{n},1,5,5,10,30,1,1,1" for n in (1, 2, 3, 4)]
    sequence = write_sequence(tmp_path / "a", truth, length=4)
    for name, ids in (("steady", "1111"), ("switching", "1122")):
        write_rows(tmp_path / name / "a.txt", [f"{n},{each},5,5,10,30,1" for n, each in enumerate(ids, 1)])
    results = [tmp_path / "steady", tmp_path / "switching"]
    assert mottrack("eval", sequence, *results, "--json", tmp_path / "scores.json") == 0
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()[1:]]
    assert rows == [["steady", "100.00"], ["switching", "70.71"]]
    stored = json.loads((tmp_path / "scores.json").read_text())
    assert [stored[str(each)]["combined"]["IDSW"] for each in results] == [0, 1]
