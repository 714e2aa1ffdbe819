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


def test_a_brief_fault_is_not_averaged_away():
    clean = render_clip(frames=64, width=128, height=96)
    brief = clean.copy()
    brief[40:44] = render_clip("corrupted", frames=64, width=128, height=96)[40:44]
    result = strict(brief)
    assert result.normalized < strict(clean).normalized - 0.2
    assert 40 <= result.details["worst_moment"]["frame"] <= 44


def judged(tracks, visible, frame_count):
    """Tracks as the official backends give them, reconstructed without fault."""
    evidence = TrackEvidence(
        target_tracks=tracks,
        target_visible=visible,
        reconstructed_tracks=tracks,
        reconstructed_visible=visible,
        query_frames=np.zeros(len(tracks), np.int32),
    )
    none = np.zeros(frame_count - 1)
    both = EvidenceSet((evidence, Motion(none + 0.01, credit=1, cuts=none > 0, frozen=none)))
    return Strict().score(both, (False,), VideoInfo(256, 256, frame_count, frame_count))


@pytest.mark.parametrize(("start", "expected"), [(100, 0), (253, 1)])
def test_points_that_vanish_are_misses_unless_they_left_the_picture(start, expected):
    tracks = np.float32([[[50, 50], [55, 50]]] + 19 * [[[start, 50], [start + 5, 50]]])
    visible = np.array([[True, True]] + 19 * [[True, False]])
    assert judged(tracks, visible, 2).raw == pytest.approx(expected)


def test_frames_that_a_backend_did_not_see_are_named():
    score = judged(np.ones((1, 150, 2), np.float32), np.ones((1, 150), bool), 152)
    assert (score.warnings, score.details["unseen_frame_count"]) == (["unseen_frames"], 2)
