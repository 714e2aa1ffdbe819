"""The draws, the split and the count, which all backends share."""

import hashlib
import json

import attrs
import numpy as np
import pytest
from trajan_clips import CASES, conformance_clip
from trajan_stand_ins import DATA

from worldatlas_core import Context, SampleError, VideoInfo
from worldatlas_trajan import TrackEvidence
from worldatlas_trajan._backends.base import TrackBackend
from worldatlas_trajan._policies.jaccard import AverageJaccard
from worldatlas_trajan._preprocessors import SquareEpisode
from worldatlas_trajan._protocol import (
    Tracks,
    decoder_visibility,
    draw_points,
    hold_out,
    sample_seed,
    tracker_visibility,
)

JACCARD_CASES = json.loads((DATA / "average_jaccard.json").read_text(encoding="utf-8"))


def judge(target_tracks, target_visible, predicted_tracks, predicted_visible, **_):
    evidence = TrackEvidence(
        target_tracks=np.float32(target_tracks),
        target_visible=np.array(target_visible),
        reconstructed_tracks=np.float32(predicted_tracks),
        reconstructed_visible=np.array(predicted_visible),
        query_frames=np.zeros(len(target_tracks), np.int32),
    )
    length = evidence.target_visible.shape[1]
    return AverageJaccard().score(evidence, None, VideoInfo(256, 256, length, length))


def test_resize():
    frames = np.stack(list(SquareEpisode().process(iter(conformance_clip()))))
    np.testing.assert_array_equal(frames[[0, -1]], np.load(DATA / "resize.npz")["frames"])
    assert hashlib.sha256(frames).hexdigest() == CASES["end_to_end"]["resized_sha256"]


@pytest.mark.parametrize("case", CASES["sampling"], ids=lambda case: str(case["seed"]))
def test_draws(case):
    seed = sample_seed(case["base_seed"], case["sample_id"])
    assert seed == case["seed"]
    rng = np.random.default_rng(seed)
    points = draw_points(rng, case["frame_count"], case["point_count"])
    assert points[:4].tolist() == case["first_points"]
    assert hashlib.sha256(points.astype("<f4")).hexdigest() == case["points_sha256"]
    assert rng.permutation(len(points))[:8].tolist() == case["first_of_permutation"]


@pytest.mark.parametrize("name", ["clip", "long"])
def test_split(name):
    expected = np.load(DATA / f"autoencoder_{name}.npz")
    if name == "clip":
        tracker = np.load(DATA / "tracker.npz")
        tracks = Tracks(tracker["tracks"], tracker["visible"])
        rng = np.random.default_rng(sample_seed(17, CASES["end_to_end"]["sample_id"]))
        np.testing.assert_array_equal(draw_points(rng, 8, 128), tracker["query_points"])
    else:
        tracks = Tracks(expected["source_tracks"], expected["source_visible"])
        rng = np.random.default_rng(0)
    episode, targets = hold_out(rng, tracks, len(tracks.visible) // 2)
    found = {
        "support_tracks": episode.support.positions[None],
        "support_tracks_visible": episode.support.visible[None, ..., None],
        "query_points": episode.queries[None],
        "boundary_frame": [episode.frame_count],
        "target_tracks": targets.positions,
        "target_visible": targets.visible,
    }
    for key, value in found.items():
        np.testing.assert_array_equal(value, expected[key], err_msg=key)


def test_query_frames_are_those_of_one_draw_for_each_target_that_is_ever_seen():
    shares = np.linspace(0, 1, 400)[:, None] ** 2
    visible = np.random.default_rng(1).random((400, 12)) < shares
    tracks = Tracks(np.zeros((400, 12, 2), np.float32), visible)
    episode, targets = hold_out(np.random.default_rng(2), tracks, 300)
    assert {0, 1, 12} <= set(targets.visible.sum(axis=1))
    rng = np.random.default_rng(2)
    rng.permutation(400)
    expected = [rng.choice(np.flatnonzero(seen)) if seen.any() else 0 for seen in targets.visible]
    assert episode.queries[:, 0].tolist() == expected


def test_tracker_visibility():
    stored = np.load(DATA / "tracker.npz")
    visible = tracker_visibility(stored["occlusion"], stored["expected_dist"])
    np.testing.assert_array_equal(visible, stored["visible"])


def test_a_reconstructed_point_is_occluded_only_if_neither_visible_nor_certain():
    visible, certain = np.float32([[-1e4, -1e4, 1e4, -0.8, -0.9], [-1e4, 1e4, -1e4, -0.8, -0.9]])
    assert decoder_visibility(visible, certain).tolist() == [False, True, True, True, False]


@pytest.mark.parametrize("case", JACCARD_CASES, ids=lambda case: case["name"])
def test_average_jaccard(case):
    score = judge(**case)
    assert score.raw == pytest.approx(case["raw"], abs=1e-12)
    for key in ("jaccard_by_threshold", "occlusion_accuracy"):
        assert score.details[key] == pytest.approx(case[key], abs=1e-12)


def test_jaccard_per_frame_is_null_where_nothing_is_counted():
    tracks = np.zeros((2, 5, 2))
    predicted = tracks.copy()
    predicted[:, 2, 0] = 3
    predicted[0, 3, 0] = 20
    visible = np.array([[True] * 4 + [False]] * 2)
    per_frame = judge(tracks, visible, predicted, visible).details["jaccard_per_frame"]
    assert per_frame == [None, 1, 0.6, 0.3333, None]


@attrs.frozen(kw_only=True)
class Diverging(TrackBackend):
    step: str

    def model(self):
        return self

    def track(self, video, queries, progress):
        return self.tracks("tracker", len(queries))

    def reconstruct(self, episode, progress):
        return self.tracks("reconstruction", len(episode.queries))

    def tracks(self, step, count):
        value = np.nan if step == self.step else 0
        return Tracks(np.full((count, 2, 2), value, np.float32), np.ones((count, 2), bool))


@pytest.mark.parametrize("step", ["tracker", "reconstruction"])
def test_positions_that_are_not_finite_are_an_error_and_not_a_low_score(step):
    frames = iter(np.zeros((2, 256, 256, 3), np.uint8))
    with pytest.raises(SampleError, match=f"{step} gave positions that are not finite"):
        Diverging(step=step).measure(frames, Context(inputs={"sample_id": "clip"}))
