"""`strict_pose`: the defects G1 to G6 of the benchmark, and the policy's promises."""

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
    scaled,
    winding,
)

from worldatlas_core import SampleError

SEEDS = pytest.mark.parametrize("seed", range(10))


def against(poses, truth, **options):
    return judge("strict_pose", poses, gt_poses=truth, **options).raw


def for_tokens(poses, *tokens):
    return judge("strict_pose", poses, camera_path=list(tokens)).raw


@SEEDS
def test_g1_noise_does_not_set_the_roll_of_a_straight_path(seed):
    line = performed("push_in")
    score = judge(
        "strict_pose", jittered(line, 0.001, 0, seed), gt_poses=jittered(line, 0.001, 0, seed + 99)
    )
    assert score.details["rotation_error"] < 1e-6
    assert score.raw > 0.99
    assert for_tokens(jittered(orbit(-30), 0.001, 0, seed), "orbit_left") > 0.99
    path = chain(performed("pan_left"), line)
    assert for_tokens(jittered(path, 0.001, 0, seed), "pan_left", "push_in") > 0.99


@SEEDS
def test_g2_a_resting_truth_is_not_fitted(seed):
    still = motion()
    assert against(jittered(still, 1e-4, 0, seed), jittered(still, 1e-4, 0, seed + 99)) == 1
    resting = poses_from(centres=np.tile([0.1, 0.2, 0.3], (49, 1)))
    assert against(jittered(still, 0.001, 0, seed), resting) == 1
    assert against(performed("push_in"), jittered(still, 1e-4, 0, seed)) < 0.1


def test_g2_drift_is_in_the_stated_unit_or_refused():
    drifts = [against(motion((size, 0, 0)), motion()) for size in (0.02, 0.09, 0.2)]
    assert drifts == pytest.approx([1, 0.5, 0])
    with pytest.raises(SampleError, match="pose_scale"):
        against(motion((0.1, 0, 0)), motion(), unit_known=False)


@pytest.mark.parametrize("token", MOVES)
def test_g3_standing_still_and_going_the_wrong_way_score_nothing(token):
    for poses in (motion(), jittered(motion()), performed(OPPOSITE[token])):
        assert for_tokens(poses, token) < 0.05
        assert against(poses, performed(token)) < 0.05
        assert against(poses, performed(token), unit_known=False) < 0.05
    assert for_tokens(performed(token), "fixed") == 0


@pytest.mark.parametrize("unit", [1e-6, 0.01, 10, 100, 1e6])
def test_g4_the_unit_of_the_truth_does_not_matter(unit):
    poses = jittered(winding(49), 0.1, 1)
    expected = against(poses, winding(49))
    assert 0.8 < expected < 0.99
    assert against(poses, scaled(winding(49), unit)) == pytest.approx(expected)


@pytest.mark.parametrize("token", ["push_in", "pan_right", "orbit_left"])
def test_g5_axes_are_taken_as_they_are(token):
    poses = performed(token)
    assert against(poses, poses) == pytest.approx(1)
    as_the_benchmark_turns_them = np.diag([-1, 1, 1, 1]) @ poses @ np.diag([1, 1, -1, 1])
    assert against(poses_from((0, 180, 0)) @ poses, poses) == pytest.approx(1)
    if token != "pan_right":
        assert against(as_the_benchmark_turns_them, poses) < 0.2


def test_g6_up_is_minus_y_and_clockwise_is_plus_z():
    assert for_tokens(motion((0, -0.35, 0)), "pedestal_up") == pytest.approx(1)
    assert for_tokens(motion((0, 0.35, 0)), "pedestal_up") == 0
    rolled = motion(turn=(0, 0, 15))
    assert rolled[-1, 1, 0] > 0  # The camera's right side has gone down.
    assert for_tokens(rolled, "roll_cw") == pytest.approx(1)
    assert for_tokens(rolled, "roll_ccw") == 0


@pytest.mark.parametrize("count", [2, 3, 16, 241])
@pytest.mark.parametrize("token", ["fixed", *MOVES])
def test_every_move_with_noise(token, count):
    poses = jittered(performed(token, count))
    assert for_tokens(poses, token) > 0.97
    assert for_tokens(poses, *[token] * 100) > 0.97
    assert against(poses, performed(token, 49)) > 0.97


@pytest.mark.parametrize("degrees", [10, 60, 360])
def test_tokens_name_no_angle_but_true_poses_do(degrees):
    pan = motion(turn=(0, degrees, 0))
    assert for_tokens(pan, "pan_right") == pytest.approx(1)
    assert against(pan, performed("pan_right")) < 0.6


def test_half_of_an_orbit_is_not_an_orbit():
    assert against(performed("pan_left"), orbit(30)) == 0
    assert against(performed("move_right"), orbit(30)) < 0.01


def test_a_requested_turn_cannot_be_left_out():
    assert for_tokens(chain(performed("push_in"), motion()), "push_in", "pan_left") < 0.01
    assert for_tokens(performed("move_right"), "orbit_right") < 0.01


def test_a_vanishing_move_in_the_right_direction_is_standing_still():
    creep = motion((0, 0, 0.01))
    assert against(creep, performed("push_in")) == 0
    assert against(creep, performed("push_in"), unit_known=False) == pytest.approx(1)


def test_true_poses_far_from_the_origin_still_move():
    on_the_map = poses_from(centres=(450_000, 5_400_000, 300)) @ performed("move_left")
    assert against(performed("move_left"), on_the_map) == pytest.approx(1)
    assert against(motion(), on_the_map) == 0


@pytest.mark.parametrize("first", ["push_in", "move_left", "pan_left"])
@pytest.mark.parametrize("second", ["pull_out", "move_right", "pan_right", "tilt_up"])
def test_skipping_the_second_of_two_moves_loses_nearly_half(first, second):
    truth = chain(performed(first, 25), performed(second, 25))
    skipped = chain(performed(first, 25), performed("fixed", 25))
    assert judge("strict_pose", truth, gt_poses=truth).raw > 0.99
    assert judge("strict_pose", skipped, gt_poses=truth).raw <= 0.6


def swaying(poses, size, cycles):
    phase = 2 * np.pi * cycles * np.linspace(0, 1, len(poses))[:, None]
    return poses_from(centres=size * np.sin(phase) * [1, 0.3, 0]) @ poses


@pytest.mark.parametrize(
    ("token", "size", "cycles"),
    [("pan_right", 1e-4, 0.25), ("pan_right", 0.1, 1), ("tilt_up", 2, 3), ("fixed", 1e-4, 1)],
)
def test_a_truth_that_may_only_sway_needs_its_unit(token, size, cycles):
    poses, truth = performed(token), swaying(performed(token), size, cycles)
    with pytest.raises(SampleError, match=r"camera_error\.gt_scale"):
        against(poses, truth, unit_known=False)
    assert against(poses, truth, gt_scale=1e4 * size) == pytest.approx(1)
    assert against(poses, truth, gt_scale=size) == 0
    assert against(performed("roll_cw"), truth) == 0


@pytest.mark.parametrize("size", [0.01, 0.05, 0.09, 0.14, 0.3])
def test_with_its_unit_a_small_true_move_counts_in_full(size):
    truth, stated = motion((1000 * size, 0, 0)), {"settings": {"gt_scale": 1000}}
    assert against(motion((size, 0, 0)), truth, **stated) == pytest.approx(1)
    assert against(motion(), truth, **stated) == pytest.approx(
        against(motion((size, 0, 0)), motion())
    )
