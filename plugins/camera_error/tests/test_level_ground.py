"""A camera may walk and pan on level ground while it looks up or down."""

import numpy as np
import pytest
from camera_paths import chain, jittered, judge, motion, performed, poses_from
from key_responses import measure

PUSH = performed("push_in", 25)


def looking(poses, degrees):
    """As an estimator gives it: relative to the first pose, so nothing shows the vertical."""
    pitched = poses @ poses_from(np.reshape(degrees, (-1, 1)) * [1, 0, 0])
    return np.linalg.inv(pitched[0]) @ pitched


def scores(poses, tokens):
    strict = (judge(one, poses, camera_path=tokens) for one in ("strict_intent", "strict_pose"))
    return [one.raw for one in (*strict, measure("action_accuracy", poses, camera_path=tokens))]


@pytest.mark.parametrize("degrees", [45, -45, 20])
@pytest.mark.parametrize("tokens", ["push_in", "pull_out", "pan_left", "orbit_right,push_in"])
def test_from_the_start(tokens, degrees):
    poses = looking(chain(*(performed(one, 25) for one in tokens.split(","))), degrees)
    assert scores(poses, tokens) == pytest.approx([1, 1, 1], abs=1e-3)
    assert min(scores(jittered(poses, 0.002), tokens)) > 0.95


@pytest.mark.parametrize("degrees", [45, 85])
def test_after_a_requested_tilt(degrees):
    pitch = np.linspace(0, 3 * degrees, 73).clip(max=degrees)
    pan = motion(turn=(0, -1.5 * degrees, 0), count=25)  # In `strict_pose`'s proportion to a tilt.
    poses = looking(chain(motion(count=25), PUSH, pan), pitch)
    assert scores(poses, "i,w,j") == pytest.approx([1, 1, 1], abs=1e-3)
    flown = chain(motion(turn=(degrees, 0, 0), count=25), PUSH, pan)
    assert scores(flown, "i,w,j") == pytest.approx([1, 1, 1], abs=1e-3)


@pytest.mark.parametrize(
    ("poses", "tokens", "most"),
    [
        (motion((0, 1, 0.15)), "push_in", 0.1),
        (motion((0, 0.5, -0.5)), "push_in", 0),
        (motion(turn=(0, 3, 30)), "pan_right", 0.1),
        (motion(turn=(0, 20, 20)), "roll_cw", 0.51),
    ],
)
def test_it_excuses_no_other_move(poses, tokens, most):
    assert max(scores(poses, tokens)) <= most


def test_nor_does_it_make_up_for_a_descent_that_was_left_out():
    assert judge("strict", PUSH, camera_path="push_in+pedestal_down").raw == pytest.approx(0.5)


def test_the_report_draws_the_request_on_a_level_walk():
    poses, guide = judge("strict", looking(PUSH, 45), camera_path="w").arrays["comparison"]
    np.testing.assert_allclose(guide, poses, atol=1e-5)
