"""The `geometric` backend on real and generated clips, with no intrinsics given."""

import numpy as np
import pytest
from estimated_paths import drift, estimated, flagged
from lesser_clips import read_frames
from path_accuracy import position_error, rotation_error

from worldatlas_camera_error._backends.geometric.causes import Cause
from worldatlas_core._tools.rendered_clips import bend

POSED = ["tsukuba_office", "kitti_straight", "hololens_kitchen", "re10k_0bf152"]


def assert_recovered(video, true):
    result, poses = estimated(video)
    assert rotation_error(poses, true) <= 2.5
    assert position_error(poses, true) <= 2
    assert not flagged(result)


@pytest.mark.parametrize("name", POSED)
def test_posed_clips(footage, name):
    clip = footage / "posed" / f"{name}.mp4"
    assert_recovered(clip, np.load(clip.with_suffix(".poses.npy")))


@pytest.mark.parametrize("name", POSED)
def test_posed_clips_cropped_unevenly_subsampled_and_reversed(footage, name):
    clip = footage / "posed" / f"{name}.mp4"
    frames = read_frames(clip)
    chosen = np.cumsum(np.r_[0, np.random.default_rng(0).integers(1, 3, len(frames))])
    kept, margin = chosen[chosen < len(frames)][::-1], round(0.2 * frames.shape[2])
    assert_recovered(frames[kept, :, margin:-margin], np.load(clip.with_suffix(".poses.npy"))[kept])


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("worldscore_pan_left_followed", "pan_left"),
        ("worldscore_push_in_followed", "push_in"),
        ("motionctrl_move_left", "move_left"),
        ("motionctrl_pull_out", "pull_out"),
    ],
)
def test_generated_clips_that_follow_their_request(footage, name, token):
    result, _ = estimated(footage / "generated" / f"{name}.mp4", [token])
    assert result.normalized >= 0.9


@pytest.mark.parametrize("token", ["pan_left", "push_in"])
def test_generated_clips_that_ignore_their_request(footage, token):
    result, _ = estimated(footage / "generated" / f"worldscore_{token}_ignored.mp4", [token])
    assert result.normalized <= 0.6


def test_a_clip_that_never_fits_well_is_doubted_only_where_it_morphs(footage):
    result, _ = estimated(footage / "generated" / "cameractrl_kitchen.gif")
    assert {14, 15} <= flagged(result) <= {13, 14, 15}


@pytest.mark.parametrize(
    ("name", "lens"),
    [
        ("generated/cameractrl_kitchen.gif", [182.328, 216.092, 192, 128]),  # As it was requested.
        ("posed/re10k_0bf152.mp4", [91, 108, 192, 128]),  # Half the true focal length.
    ],
)
def test_a_lens_that_the_video_does_not_follow_gives_no_wrong_score(footage, name, lens):
    clip = footage / name
    result, _ = estimated(clip, gt_poses=clip.with_suffix(".poses.npy"), intrinsics=lens)
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    assert "`intrinsics`" in result.error


def test_a_clip_that_ends_in_a_morph_gets_a_fair_score_or_none(footage):
    """Rounding decides how many of the last frames are tracked, and so how large the doubt is."""
    clip = footage / "generated" / "cameractrl_kitchen.gif"
    requested = np.load(clip.with_suffix(".poses.npy"))
    result, _ = estimated(clip, gt_poses=requested)
    if result.normalized is None:
        assert result.eligibility_status == "failed"
        assert Cause.LOST in result.error
    else:
        assert result.normalized >= 0.6
        assert {14, 15} <= flagged(result)
    before_it, _ = estimated(read_frames(clip, 13), gt_poses=requested[:13])
    assert before_it.normalized >= 0.6
    assert not flagged(before_it)


def test_a_push_at_a_flat_wall_is_no_turn(footage):
    result, poses = estimated(footage / "hard/worldscore_pan_right_ignored.mp4", ["pan_right"])
    assert rotation_error(poses, np.tile(np.eye(4), (len(poses), 1, 1))) < 1
    assert flagged(result)  # It may be a zoom, which is no pan either.
    assert (result.normalized, result.warnings) == (0, ())


def test_people_walking_do_not_move_a_fixed_camera(footage):
    result, poses = estimated(footage / "real" / "pedestrians_fixed.avi")
    assert result.normalized >= 0.9
    assert drift(poses) < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_nor_do_they_if_the_picture_wobbles_by_a_pixel(footage, seed):
    rng = np.random.default_rng(seed)
    frames = read_frames(footage / "real" / "pedestrians_fixed.avi", 60)[24:]
    result, poses = estimated([bend(frame, 0.8, rng) for frame in frames])
    assert result.normalized >= 0.9
    assert drift(poses) < 0.03


def test_a_scene_that_collapses_is_unreliable(footage):
    result, _ = estimated(footage / "generated" / "wanx_street_collapse.mp4")
    assert flagged(result) >= set(range(51, 60))
    assert min(flagged(result)) > 20
