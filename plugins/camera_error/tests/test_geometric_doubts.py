"""Where `geometric` cannot be sure, it says why, and a score that depends on it fails."""

import cv2
import numpy as np
import pytest
from estimated_paths import drift, estimated, flagged
from path_accuracy import position_error, rotation_error
from rendered_scenes import camera_path, render, texture, with_overlay

from worldatlas_camera_error._backends.geometric.causes import Cause


def assert_doubted(result, cause):
    """The doubt could not change the score, so it stands with no warning."""
    assert cause in result.details["unreliable_causes"]
    assert result.normalized is not None
    assert not result.warnings


def assert_refused(result, cause):
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    assert "in doubt" in result.error
    assert cause in result.error


@pytest.fixture(scope="module")
def two_shots():
    path = camera_path(["move_right"], 30)
    return render(path)[0], render(path, "field", seed=1)[0]


def test_at_a_cut_the_camera_is_held_and_the_frame_is_named(two_shots):
    one, other = two_shots
    result, poses = estimated(np.concatenate([one[:15], other[15:]]))
    assert_doubted(result, Cause.LOST)
    assert flagged(result) == {15}
    np.testing.assert_allclose(poses[15], poses[14])


def dissolved(one, other, first, last):
    share = np.clip((np.arange(len(one)) - first + 1) / (last - first + 1), 0, 1)
    share = share[:, None, None, None]
    return (one * (1 - share) + other * share).astype(np.uint8)


@pytest.mark.parametrize(("first", "last"), [(11, 18), (13, 16), (6, 21)])
def test_a_dissolve_is_flagged_where_it_is(two_shots, first, last):
    result, _ = estimated(dissolved(*two_shots, first, last))
    assert_doubted(result, Cause.DISSOLVE)
    assert set(range(first + 1, last)) <= flagged(result) <= set(range(first - 1, last + 2))


def test_a_dissolve_into_another_move(two_shots):
    other = render(camera_path(["pan_left"], 30), "field", seed=1)[0]
    result, _ = estimated(dissolved(two_shots[0], other, 11, 18))
    assert flagged(result)
    assert flagged(result) <= set(range(11, 20))


def test_a_long_gap_gets_no_score_if_the_camera_may_have_gone_on(two_shots):
    frames = two_shots[0].copy()
    frames[15:] = 255
    assert_refused(estimated(frames, ["move_right"])[0], Cause.LOST)


def test_the_path_goes_on_after_a_few_blank_frames(two_shots):
    frames = two_shots[0].copy()
    frames[12:15] = 255
    result, poses = estimated(frames, ["move_right"])
    assert_doubted(result, Cause.LOST)
    assert result.normalized >= 0.9
    assert {12, 13, 14} <= flagged(result) <= set(range(11, 17))
    kept = np.r_[:12, 15:30]
    assert position_error(poses[kept], camera_path(["move_right"], 30)[kept]) <= 2


@pytest.mark.parametrize("kind", ["blank", "noise"])
def test_a_video_with_nothing_to_follow_fails(kind):
    frames = np.random.default_rng(0).integers(0, 255, (12, 192, 256, 3), np.uint8)
    result, _ = estimated(frames * (kind == "noise"))
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    assert "could be followed through only" in result.error


@pytest.mark.parametrize(
    ("centre", "token"),
    [(192, "pan_right"), (300, "pan_right"), (370, "pan_right"), (40, "pan_left")],
)
def test_a_zoom_is_flagged_and_earns_no_pan_s_score(two_shots, centre, token):
    zooms = (cv2.getRotationMatrix2D((centre, 128), 0, 1.015**index) for index in range(25))
    frames = [cv2.warpAffine(two_shots[0][0], zoom, (384, 256)) for zoom in zooms]
    result, _ = estimated(frames, [token])
    assert_doubted(result, Cause.ZOOM)
    assert result.normalized <= 0.6


def test_a_push_at_a_flat_wall_may_be_a_zoom():
    true = camera_path(["push_in"], 25)
    frames, _ = render(true, "wall")
    assert_refused(estimated(frames, ["push_in"])[0], Cause.ZOOM)
    result, poses = estimated(frames, ["pan_left"])
    assert_doubted(result, Cause.ZOOM)
    assert rotation_error(poses, true) <= 1.5
    assert position_error(poses, true) <= 2


@pytest.mark.parametrize(
    ("token", "focal", "scene", "seed"),
    [
        ("orbit_left", 800, "room", 0),
        ("orbit_right", 800, "room", 0),
        ("orbit_right", 1100, "room", 0),
        ("orbit_right", 900, "field", 3),
    ],
)
def test_an_orbit_through_a_very_long_lens(token, focal, scene, seed):
    true, lens = camera_path([token], 25, degrees=15), (focal, focal, 192, 128)
    frames, _ = render(true, scene, intrinsics=lens, seed=seed)
    result, poses = estimated(frames, [token])
    assert rotation_error(poses, true) <= 1.5
    result, poses = estimated(frames, [token], intrinsics=list(lens))
    assert rotation_error(poses, true) <= 1.5
    assert not flagged(result)


@pytest.mark.parametrize("tokens", [["pan_left"], ["pan_left", "pan_right"]])
def test_a_textured_border(tokens):
    true = camera_path(tokens, 25)
    frames, _ = render(true)
    bordered = np.broadcast_to(texture(1)[:256, :384, None], frames.shape).copy()
    bordered[:, 50:-50, 50:-50] = frames[:, 50:-50, 50:-50]
    request = {"gt_poses": true} if len(tokens) > 1 else {}
    assert_refused(estimated(bordered, tokens, **request)[0], Cause.TWO_SCENES)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_push_between_a_sky_and_an_overlay(seed):
    frames, _ = render(camera_path(["push_in"], 25), "field", seed=seed)
    result, _ = estimated(with_overlay(frames), ["push_in"])
    assert "in doubt" in result.error if result.normalized is None else result.normalized >= 0.9


def test_a_picture_that_is_mostly_sky():
    upwards = camera_path(["tilt_up"], 2, degrees=20)[-1]
    frames, _ = render(camera_path(["move_right"], 25) @ upwards, "field")
    assert_refused(estimated(frames, ["move_right"])[0], Cause.SKY)


def test_a_look_at_the_sky_between_two_moves():
    true = camera_path(["move_right", "tilt_up", "tilt_down", "move_right"], 81, degrees=70)
    assert_doubted(estimated(render(true, "field")[0])[0], Cause.SCALE)


@pytest.mark.parametrize("walked", [0.05, 0.1, 0.2, 0.3])
def test_a_slow_subject_during_a_pan(walked):
    def walker(time):
        return (walked * time - 0.5, -0.5, 3.0), (walked * time + 0.5, 1.5, 3.3)

    frames, _ = render(camera_path(["pan_left"], 25), subject=walker)
    result, poses = estimated(frames, ["pan_left"])
    assert drift(poses) < 0.01 or Cause.SUBJECT in result.details["unreliable_causes"]
    assert result.normalized >= 0.9
