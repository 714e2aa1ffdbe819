"""What the embedded backend rewards and punishes."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from lesser_clips import read_frames
from trajan_clips import moving_disc, score_clip, texture, warp

from worldatlas_core import Context
from worldatlas_core.testing import render_clip
from worldatlas_trajan._backends.proxy import ProxyBackend


def measure(frames):
    return ProxyBackend().measure(iter(frames), Context())


def assert_falls_with_warping(frames):
    scores = [score_clip(warp(frames, share)).raw for share in (0, 0.005, 0.01, 0.02)]
    assert all(before > after for before, after in pairwise(scores)), scores
    assert scores[0] - scores[2] > 0.15, scores


def test_the_score_falls_steadily_with_warping():
    assert_falls_with_warping(render_clip())


@pytest.mark.parametrize(
    "name",
    [
        "real/bear_walking.mp4",
        "real/pedestrians_fixed.avi",
        "posed/kitti_straight.mp4",
        "posed/hololens_kitchen.mp4",
    ],
)
def test_the_score_of_real_footage_falls_steadily_with_warping(footage, name):
    assert_falls_with_warping(read_frames(footage / name, 24))


@pytest.mark.parametrize(
    ("disc", "least"),
    [
        ({"speed": 3}, 0.9),
        ({"speed": 3, "background": 90}, 0.85),
        ({"speed": 6, "radius": 60}, 0.85),
    ],
)
def test_a_cleanly_moving_object_costs_little(disc, least):
    result = score_clip(moving_disc(**disc))
    assert result.raw > least
    assert not result.warnings


def test_noise_scores_low():
    assert score_clip(np.stack([texture(seed) for seed in range(16)])).raw < 0.35


def test_the_worst_frame_is_next_to_the_fault():
    frames = render_clip(frames=32)
    frames[20:22] = warp(frames[20:22], 0.02)
    assert 19 <= 1 + np.argmin(score_clip(frames).details["jaccard_per_frame"][1:]) <= 23


def test_tracks_follow_a_known_shift():
    evidence = measure([np.roll(texture(0), (-index, 2 * index), (0, 1)) for index in range(8)])
    seen = evidence.target_visible.all(axis=1)
    moves = evidence.target_tracks[seen, -1] - evidence.target_tracks[seen, 0]
    np.testing.assert_allclose(np.median(moves, axis=0), (14, -7), atol=0.2)
    assert 0.85 < seen.mean() < 0.96  # 8% of the first frame leaves the picture.


def test_the_thread_count_changes_nothing():
    frames = render_clip("corrupted", frames=6, height=256)
    threads = cv2.getNumThreads()
    try:
        cv2.setNumThreads(1)
        one = measure(frames)
        cv2.setNumThreads(5)
        several = measure(frames)
    finally:
        cv2.setNumThreads(threads)
    np.testing.assert_array_equal(one.target_tracks, several.target_tracks)
    np.testing.assert_array_equal(one.reconstructed_tracks, several.reconstructed_tracks)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("frame_count", "tracks"), [(2, 2048), (2, 1), (12, 1), (12, 3)])
def test_very_few_frames_or_tracks(frame_count, tracks):
    frames = moving_disc(9, frame_count=frame_count)
    result = score_clip(frames, target_track_count=tracks)
    assert 0 <= result.raw <= 1
