"""`strict_intent`: the defects N1 to N10 of the benchmark, and the policy's promises."""

import itertools

import numpy as np
import pytest
from camera_paths import (
    MOVES,
    OPPOSITE,
    chain,
    jittered,
    judge,
    motion,
    orbit,
    performed,
    poses_from,
    with_actions,
)

from worldatlas_core import SampleError

PUSH = (0, 0, 1)


def strict(poses, *tokens):
    return judge("strict_intent", poses, camera_path=list(tokens)).raw


def last_segment(poses, *tokens):
    score = judge("strict_intent", poses, camera_path=list(tokens))
    return score.details["segments"][-1]["segment_score"]


@pytest.mark.parametrize(("degrees", "radius"), [(20, 1), (15, 1), (10, 1), (30, 0.3), (200, 4)])
def test_n1_an_orbit_of_any_size_counts(degrees, radius):
    assert strict(orbit(degrees, radius), "orbit_right") > 0.99


@pytest.mark.parametrize("seed", range(5))
def test_n2_jitter_and_turning_alone_earn_nothing(seed):
    def score(poses):
        return strict(jittered(poses, seed=seed), "orbit_right")

    assert score(orbit(30, count=241)) > 0.98
    assert score(motion(count=241)) < 0.01
    assert score(orbit(-30, count=241)) < 0.01
    assert score(motion(turn=(0, -30, 0), count=241)) < 0.01


def test_n3_each_step_is_judged_in_the_measured_frame():
    for degrees in (15, -45):
        path = chain(motion(turn=(0, degrees, 0)), motion(PUSH))
        assert last_segment(path, "pan_right", "push_in") == pytest.approx(1)
    path = chain(motion(turn=(0, 30, 0), count=121), motion(PUSH, count=121))
    assert last_segment(jittered(path, 0, 0.3), "pan_right", "push_in") > 0.99
    angle = np.linspace(0, np.pi / 2, 49)[:, None]
    arc = poses_from(
        np.degrees(angle) * [0, 1, 0], np.hstack([1 - np.cos(angle), 0 * angle, np.sin(angle)])
    )
    assert strict(arc, "w+l") == pytest.approx(1)


def test_n4_turns_and_looks_are_rotations():
    for action in ("turn_left", "look_left"):
        assert strict(performed("pan_left"), action) == pytest.approx(1)
        assert strict(performed("move_left"), action) == 0
    assert strict(performed("tilt_up"), "look_up") == pytest.approx(1)
    with pytest.raises(SampleError, match="camera_roll"):
        strict(performed("pan_right"), "camera_roll")


def test_n5_no_token_vanishes():
    both = chain(performed("pedestal_up"), performed("push_in"))
    assert strict(both, "pedestal_up", "push_in") == pytest.approx(1)
    assert strict(both, "pedestal_up", "zoom_in") == pytest.approx(1)
    assert strict(motion(PUSH), "pedestal_up", "move_forward") == pytest.approx(0.5)
    assert strict(motion(PUSH), "w+s", "w") == pytest.approx(0.5)
    with pytest.raises(SampleError, match=r"'pedestle_up'.*nearest.*: pedestal_up"):
        strict(both, "pedestle_up", "push_in")


@pytest.mark.parametrize("repeats", [1, 12, 48, 100])
def test_n6_repeats_are_one_move(repeats):
    assert strict(motion(PUSH), *["w"] * repeats) == pytest.approx(1)
    assert strict(performed("pull_out"), *["w"] * repeats) == 0
    assert strict(motion(PUSH), *["idle"] * repeats) == 0


@pytest.mark.parametrize("token", MOVES)
def test_n7_no_motion_scores_nothing(token):
    score = judge("strict_intent", motion(), camera_path=[token])
    assert (score.raw, list(score.warnings)) == (0, [])


def test_n8_all_of_the_path_counts():
    assert strict(chain(motion(PUSH), performed("pull_out")), "fixed") == 0
    assert strict(motion(PUSH, (0, 90, 0)), "push_in") < 0.3
    assert strict(motion(PUSH, (0, 0, 90)), "push_in") < 0.3
    assert strict(motion(PUSH, (0, 30, 0)), "pan_right") < 0.3
    for when in (0.5, 0.999):
        assert strict(motion(PUSH, pace=lambda t, when=when: 1.0 * (t > when)), "push_in") == 0


@pytest.mark.parametrize("degrees", [179, 180, 181, 270, 360, 720])
def test_n9_rotation_does_not_wrap(degrees):
    assert strict(motion(turn=(0, degrees, 0)), "pan_right") == pytest.approx(1)
    assert strict(motion(turn=(0, degrees, 0)), "pan_left") == 0
    assert strict(motion(turn=(0, degrees, 0)), "fixed") == 0


@pytest.mark.parametrize("policy", ["strict_intent", "strict_pose", "native_intended", "pose_gt"])
def test_n10_nan_is_an_error(policy):
    poses = motion(PUSH)
    poses[1:] = np.nan
    with pytest.raises(SampleError, match="frame 1 is not finite"):
        judge(policy, poses, camera_path=["push_in"])


@pytest.mark.parametrize("count", [2, 3, 16, 241])
@pytest.mark.parametrize("token", MOVES)
def test_every_move_with_noise(token, count):
    done = jittered(performed(token, count))
    assert strict(done, token) > 0.97
    assert strict(done, OPPOSITE[token]) < 0.01
    assert strict(done, "fixed") < 0.01
    still = jittered(motion(count=count))
    assert strict(still, token) < 0.01
    assert strict(still, "fixed") > 0.97


@pytest.mark.parametrize(
    "pace", [lambda t: t * t * (3 - 2 * t), np.square, np.sqrt, lambda t: np.round(t * 8) / 8]
)
def test_a_natural_pace_costs_little(pace):
    assert strict(jittered(motion((0, 0, 0.5), pace=pace)), "push_in") > 0.9


@pytest.mark.parametrize("late", [-2, 0, 2])
def test_a_change_of_move_may_come_a_little_early_or_late(late):
    path = chain(
        performed("push_in", 25 + late), motion(count=25), performed("pan_left", 25 - late)
    )
    assert strict(jittered(path), "push_in", "fixed", "pan_left") > 0.97


def test_a_frozen_video_earns_nothing_from_the_pauses():
    assert strict(motion(), "fixed", "push_in", "fixed") == 0


def test_moves_too_brief_to_cross_a_threshold_count_together():
    tokens = ["w", "d", "idle"] * 16
    steps = {"w": (0, 0, 0.02), "d": (0.02, 0, 0), "idle": (0, 0, 0)}
    path = chain(*(motion(steps[token], count=3) for token in tokens))
    assert strict(path, *tokens) == pytest.approx(1)
    assert strict(jittered(motion(count=97)), *tokens) < 0.2
    # The push goes on through the sidesteps and the pauses, so only a third of it is right.
    assert strict(motion(PUSH, count=97), *tokens) == pytest.approx(1 / 3)


def test_frame_counts_place_the_changes(tmp_path):
    path = chain(performed("push_in", 11), performed("pan_left", 39))
    sample = with_actions(tmp_path, {"actions": ["w", "j"], "action_frame_counts": [10, 39]})
    assert judge("strict_intent", path, sample).raw == pytest.approx(1)
    assert strict(path, "w", "j") < 0.9


def test_a_total_of_frames_is_shared_evenly(tmp_path):
    path = chain(performed("push_in", 41), performed("pan_left", 41))
    sample = with_actions(tmp_path, {"actions": ["w"] * 24 + ["j"] * 24, "num_frames": 81})
    assert judge("strict_intent", path, sample).raw == pytest.approx(1)


def test_more_changes_than_frames_is_flagged():
    tokens = list(itertools.islice(itertools.cycle("wd"), 9))
    assert (
        "too_few_frames"
        in judge("strict_intent", motion(PUSH, count=4), camera_path=tokens).warnings
    )


@pytest.mark.parametrize("policy", ["strict_intent", "strict_pose"])
def test_one_pose_is_refused(policy):
    with pytest.raises(SampleError, match="two poses"):
        judge(policy, motion(count=1), camera_path=["fixed"])
