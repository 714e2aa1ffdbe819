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
from worldatlas_trajan._backends.proxy.neighbours import _follow_neighbours, _nearest
from worldatlas_trajan._protocol import Tracks


def measure(frames, progress=lambda fraction: None):
    context = Context(inputs={"sample_id": "clip"}, progress=progress)
    return ProxyBackend().measure(iter(frames), context)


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
    seen = evidence.target_visible[:, 0] & evidence.target_visible[:, -1]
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


@pytest.mark.parametrize("count", [0, 5, 300])
def test_of_equally_near_neighbours_the_first_is_taken(count):
    rng = np.random.default_rng(0)
    points, anchors = (np.float32(rng.integers(0, 8, (size, 2))) for size in (count, 20))
    squared = np.square(points - anchors[:, None]).sum(axis=2)
    expected = np.argsort(squared, axis=1, kind="stable")[:, :12]
    np.testing.assert_array_equal(_nearest(points.T[:, None], anchors), expected)


def test_a_target_follows_the_tracks_in_view_at_its_frame_and_does_not_come_back():
    steps = np.arange(7, dtype=np.float32)[:, None]
    positions = np.float32([100 + steps * [2, 0], 100 + steps * [0, 9]])
    visible = np.array([[1, 0, 1, 1, 1, 0, 1], [0, 0, 1, 0, 1, 0, 1]], bool)
    places = np.where(visible.T, positions.T, np.inf)
    anchors = np.float32([[106, 110], [50, 50]])
    found = _follow_neighbours(Tracks(positions, visible), places, np.array([3, 1]), anchors)
    assert found.positions[0, 2:5].tolist() == [[104, 110], [106, 110], [108, 110]]
    assert found.visible.tolist() == [[0, 0, 1, 1, 1, 0, 0], [0] * 7]


def test_progress_rises_within_a_clip():
    reported = []
    measure(moving_disc(3, frame_count=4), reported.append)
    assert len(reported) > 3
    assert reported == sorted(reported)
    assert 0 <= reported[0] < reported[-1] <= 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("frame_count", "tracks"), [(2, 2048), (2, 1), (12, 1), (12, 3)])
def test_very_few_frames_or_tracks(frame_count, tracks):
    frames = moving_disc(9, frame_count=frame_count)
    result = score_clip(frames, support_track_count=tracks, target_track_count=tracks)
    assert 0 <= result.raw <= 1
