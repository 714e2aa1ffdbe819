"""The policy `strict`: doing less cannot earn it, and real footage does."""

import cv2
import numpy as np
import pytest
from lesser_clips import (
    LESS,
    STILL,
    assert_doing_less_earns_nothing,
    assert_the_whole_table,
    read_frames,
)
from trajan_clips import moving_disc, score_clip, texture

import worldatlas_core
from worldatlas_core import EvidenceSet, Motion, Sample, VideoInfo
from worldatlas_core.testing import render_clip
from worldatlas_trajan import TrackEvidence
from worldatlas_trajan._policies.strict import Strict

FRAMES = 12
STREET = render_clip(frames=FRAMES, seed=3)


def strict(frames, **fields):
    sample = Sample("clip", frames=np.asarray(frames), fields=fields)
    run = worldatlas_core.score(sample, metrics="trajan", policies="strict")
    return run.rows[0].metrics["trajan"]


def test_a_rendered_street():
    assert_the_whole_table(strict, STREET)


def test_a_camera_may_tremble_but_not_jump():
    def shaken(pixels):
        shifts = np.random.default_rng(0).normal(0, pixels, (FRAMES, 2, 1))
        moves = (np.hstack([np.eye(2), shift]) for shift in shifts)
        return [
            cv2.warpAffine(frame, move, frame.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
            for frame, move in zip(STREET, moves, strict=True)
        ]

    steady, trembling, jumping = (strict(shaken(pixels)).normalized for pixels in (0, 0.3, 3))
    assert trembling >= steady - 0.05
    assert jumping <= steady - 0.15


def test_footage_from_a_car(footage):
    assert_the_whole_table(strict, read_frames(footage / "posed/kitti_straight.mp4", FRAMES))


def test_a_faulty_clip_gains_nothing_by_doing_less():
    clip = render_clip("corrupted", frames=FRAMES, seed=3)
    assert_doing_less_earns_nothing(strict, clip)


@pytest.mark.parametrize(
    ("name", "request_"),
    [
        ("real/pedestrians_fixed.avi", None),
        ("real/pedestrians_fixed.avi", "fixed"),
        ("real/bear_walking.mp4", None),
    ],
)
def test_real_footage_scores_well(footage, name, request_):
    assert strict(read_frames(footage / name, 17), camera_path=request_).normalized >= 0.7


def test_the_steady_room_beats_the_unsteady_one(footage):
    steady, unsteady = (
        strict(read_frames(footage / f"generated/worldscore_room_{kind}.mp4", 25)).normalized
        for kind in ("steady", "unsteady")
    )
    assert steady > unsteady


def test_one_object_before_a_still_background_is_motion():
    assert strict(moving_disc(3, radius=20, frame_count=FRAMES)).normalized > 0.9


def test_stillness_that_was_asked_for_is_free_but_is_no_padding():
    assert strict(STILL["frozen"](STREET), camera_path="fixed").normalized == 1
    noise = np.stack([texture(seed) for seed in range(FRAMES)])
    assert strict(noise, camera_path="fixed").normalized < 0.3
    faulty = render_clip("corrupted", frames=FRAMES, seed=3)
    whole, padded = (strict(c, camera_path="fixed") for c in (faulty, LESS["half frozen"](faulty)))
    assert padded.normalized <= whole.normalized + 0.05


def test_it_is_a_policy_of_the_table_too_and_never_official():
    result = score_clip(STREET[:3], policy="strict")
    assert (result.policy, result.eligibility_status) == ("strict", "diagnostic")
    assert result.normalized == result.raw


@pytest.mark.parametrize(("start", "expected"), [(100, 0.5), (253, 1.0)])
def test_a_lost_point_is_a_miss_unless_it_left_the_picture(start, expected):
    """As the official tracker reports it: the second of two perfect tracks turns invisible."""
    tracks = np.float32([[[50, 50], [55, 50]], [[start, 50], [start + 5, 50]]])
    visible = np.array([[True, True], [True, False]])
    evidence = TrackEvidence(
        target_tracks=tracks,
        target_visible=visible,
        reconstructed_tracks=tracks,
        reconstructed_visible=visible,
        query_frames=np.zeros(2, np.int32),
    )
    both = EvidenceSet((evidence, Motion(np.array([0.01]))))
    assert Strict().score(both, False, VideoInfo(256, 256, 2, 2)).raw == expected
