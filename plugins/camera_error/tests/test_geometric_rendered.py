"""The `geometric` backend on rendered scenes, whose poses and depths are exact."""

import numpy as np
import pytest
from camera_paths import OPPOSITE, judge
from estimated_paths import drift, estimated, flagged
from path_accuracy import position_error, rotation_error
from rendered_scenes import MOVES, ORBITS, TOKENS, TURNS, camera_path, render, with_overlay

from worldatlas_core.testing import check_metric


def assert_followed(tokens, true, frames, policy="strict"):
    result, poses = estimated(frames, tokens, policy)
    assert len(poses) == len(frames)
    assert rotation_error(poses, true) <= 1.5
    assert result.normalized >= (0.8 if set(tokens) & set(ORBITS) else 0.9)
    if set(tokens) <= {"fixed", *TURNS}:
        assert drift(poses) < 0.03
    return result, poses


@pytest.mark.parametrize("scene", ["room", "field"])
@pytest.mark.parametrize("token", TOKENS)
def test_every_token(token, scene):
    true = camera_path([token], 25)
    frames, unit = render(true, scene)
    result, poses = assert_followed([token], true, frames)
    assert not flagged(result)
    if token in MOVES:  # Lengths are in MegaSAM's unit.
        assert drift(poses) == pytest.approx(drift(true) / unit, rel=0.25)
    ignored = judge("native_intended", poses, camera_path=[OPPOSITE.get(token, "push_in")])
    assert ignored.details["native_intent_accuracy"] <= 0.6


@pytest.mark.parametrize("token", TOKENS)
def test_sixteen_frames_at_256_pixels(token):
    true = camera_path([token], 16)
    assert_followed([token], true, render(true, size=(256, 256))[0])


@pytest.mark.parametrize(
    "tokens",
    [
        ["push_in", "pan_left"],
        ["pan_right", "push_in"],
        ["move_left", "fixed", "pull_out"],
        ["tilt_down", "tilt_up", "orbit_right"],
    ],
    ids=",".join,
)
def test_sequences(tokens):
    true = camera_path(tokens, 1 + 16 * len(tokens))
    assert_followed(tokens, true, render(true)[0])


@pytest.mark.parametrize("token", ["move_left", "pan_right"])
def test_a_flat_scene(token):
    true = camera_path([token], 25)
    assert_followed([token], true, render(true, "wall")[0])


@pytest.mark.parametrize(
    ("tokens", "scene", "focal"),
    [
        pytest.param(["orbit_right"], "room", 650, id="an orbit through a long lens"),
        pytest.param(["fixed", "orbit_left"], "field", 540, id="the same after a pause"),
        pytest.param(["pan_right"], "wall", 650, id="a pan through a long lens"),
        pytest.param(["move_left"], "wall", 480, id="a step that looks like that pan"),
        pytest.param(["push_in"], "field", 175, id="a push under a wide sky"),
    ],
)
def test_moves_that_another_move_nearly_explains(tokens, scene, focal):
    true = camera_path(tokens, 1 + 24 * len(tokens))
    assert_followed(tokens, true, render(true, scene, intrinsics=(focal, focal, 192, 128))[0])


@pytest.mark.parametrize("focal", [200, 480])
def test_the_focal_length_is_estimated_unless_it_is_given(focal):
    true = camera_path(["orbit_left"], 25)
    intrinsics = [focal, focal, 192, 128]
    frames, _ = render(true, intrinsics=intrinsics)
    details = estimated(frames)[0].details
    assert details["intrinsics_source"] == "estimated"
    assert details["intrinsics"][0] == pytest.approx(focal, rel=0.05)
    result, poses = estimated(frames, intrinsics=intrinsics)
    assert result.details["intrinsics_source"] == "given"
    assert result.details["intrinsics"] == pytest.approx(intrinsics)
    assert rotation_error(poses, true) < 0.2


def test_intrinsics_in_shares_of_the_frame_are_refused():
    result, _ = estimated(render(camera_path(["fixed"], 3))[0], intrinsics=[0.8, 0.8, 0.5, 0.5])
    assert result.eligibility_status == "failed"
    assert "in pixels" in result.error


@pytest.mark.parametrize("token", ["fixed", "pan_left", "push_in", "move_right"])
def test_a_large_moving_subject(token):
    def walker(time):
        return (1.6 * time - 1.3, -0.5, 3.0), (1.6 * time - 0.3, 1.5, 3.3)

    true = camera_path([token], 25, distance=0.8)
    frames, unit = render(true, subject=walker)
    # The move is under the 0.15 units that `strict` asks for, so its length is checked apart.
    _, poses = assert_followed([token], true, frames, "native_intended")
    assert drift(poses) == pytest.approx(drift(true) / unit, rel=0.25, abs=0.01)


@pytest.mark.parametrize("scene", ["room", "field"])
@pytest.mark.parametrize("token", ["pan_left", "push_in", "move_right"])
def test_a_static_overlay(token, scene):
    true = camera_path([token], 25)
    assert_followed([token], true, with_overlay(render(true, scene)[0]))


def test_800_frames_that_go_back_and_forth():
    once = camera_path(["push_in", "pan_left", "move_right"], 101)
    order = np.abs((np.arange(800) + 100) % 200 - 100)
    result, poses = estimated(render(once, size=(256, 192))[0][order])
    assert rotation_error(poses, once[order]) <= 1.5
    assert position_error(poses, once[order]) <= 2
    assert not flagged(result)


def test_the_same_frames_give_the_same_poses():
    frames, _ = render(camera_path(["orbit_right"], 16))
    first = estimated(frames)[1]
    estimated(frames[::-1])
    np.testing.assert_array_equal(estimated(frames)[1], first)


def test_the_contract():
    check_metric("camera_error", fields={"camera_path": ["move_right"]})
