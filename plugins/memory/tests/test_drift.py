"""`drift` on rendered clips and on the footage."""

import av
import cv2
import numpy as np
import pytest
from lesser_clips import LESS, STILL, read_frames, strongly_warped
from memory_clips import blur, room, saturate, scored, slowly

from worldatlas_core import Sample, compare, score
from worldatlas_core.testing import check_metric, render_clip, write_video

REAL = [
    "posed/kitti_straight.mp4",
    "posed/hololens_kitchen.mp4",
    "posed/re10k_0bf152.mp4",
    "real/pedestrians_fixed.avi",
    "real/bear_walking.mp4",
    "real/tree_sparse_frames.avi",
]


@pytest.fixture(scope="module")
def street():
    return np.asarray(render_clip(frames=48, width=640, height=360))


@pytest.fixture(scope="module")
def small_street():
    return np.asarray(render_clip(frames=48))


def assert_decay_costs(frames):
    sound = scored("drift", frames)
    assert sound.normalized >= 0.7
    for change in (blur, saturate):
        decayed = scored("drift", slowly(change, frames))
        assert decayed.normalized <= sound.normalized - 0.3, change.__name__


def test_the_contract():
    check_metric("drift")


def test_a_rendered_street(street):
    assert_decay_costs(street)


def test_a_small_soft_street(small_street):
    assert_decay_costs(small_street)


@pytest.mark.parametrize("name", REAL)
def test_real_footage(footage, name):
    assert_decay_costs(read_frames(footage / name, 81))


def test_a_collapse_scores_below_a_sound_street(footage):
    collapse, sound = (
        scored("drift", read_frames(footage / "generated" / f"{name}.mp4"))
        for name in ("wanx_street_collapse", "gamecraft_street")
    )
    assert collapse.normalized <= 0.5
    assert sound.normalized >= 0.9


@pytest.fixture(scope="module")
def decaying(small_street):
    return slowly(saturate, small_street)


def test_doing_less_does_not_hide_decay(decaying):
    own = scored("drift", decaying).normalized
    assert own <= 0.7
    for name, change in {**LESS, "warped": strongly_warped}.items():
        assert scored("drift", np.asarray(change(decaying))).normalized <= own + 0.05, name


NOISIER_ENCODER = pytest.mark.xfail(
    av.__version__ == "18.0.0",
    reason="Compression adds colour noise to the 256 x 192 copies, so the scores span 3.2 points.",
    strict=False,
)


@pytest.mark.parametrize("lossless", [True, pytest.param(False, marks=NOISIER_ENCODER)])
def test_size_and_rate_do_not_matter(decaying, tmp_path, lossless):
    larger = [cv2.resize(frame, None, None, 2, 2, cv2.INTER_CUBIC) for frame in decaying]
    copies = {"own": (decaying, 30), "larger": (larger, 30), "slower": (decaying[::2], 15)}
    videos = [
        write_video(tmp_path / f"{name}.mp4", *copy, lossless=lossless)
        for name, copy in copies.items()
    ]
    scores = [row.metrics["drift"].normalized for row in score(videos, metrics="drift").rows]
    assert max(scores) < 0.8
    assert np.ptp(scores) <= 0.03


@pytest.mark.parametrize("count", [17, 48])
def test_a_washed_out_opening_costs_nothing(small_street, count):
    frames = small_street[:count].copy()
    frames[:4] = frames[:4] // 2 + 100
    assert scored("drift", frames).normalized >= 0.95


@pytest.mark.parametrize(
    ("fault", "steps", "metric"),
    [("black", 1, "drift"), ("noise", 1, "flicker"), ("noise", 6, "drift")],
)
def test_a_late_collapse_is_found(small_street, fault, steps, metric):
    """Noise that sets in at once is a cut."""
    frames = small_street.copy()
    if fault == "black":
        frames[32:] = 0
    else:
        half = frames[32:, :, : frames.shape[2] // 2]
        shares = np.minimum(np.arange(1, 17) / steps, 1).reshape(-1, 1, 1, 1)
        half[:] = half + shares * (np.random.default_rng(0).integers(0, 256, half.shape) - half)
    result = scored(metric, frames)
    assert result.normalized <= 0.5
    assert result.details["worst_moment"]["frame"] >= 32


@pytest.mark.parametrize("metric", ["drift", "revisit"])
@pytest.mark.parametrize("shape", [(2, 16, 16), (3, 16, 900), (5, 900, 16)])
def test_odd_shapes_are_scored(metric, shape):
    frames = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert 0 <= scored(metric, frames, suite="memory_loop").normalized <= 1


def test_a_new_place_is_no_decay():
    assert scored("drift", room(("pan_right",), degrees=180, seed=10)[0]).normalized >= 0.7


@pytest.mark.parametrize("window", [{}, {"frames.start": 6}])
def test_the_onset_is_a_frame_of_the_source(street, window):
    assert scored("drift", street, window).details["onset_frame"] is None
    result = scored("drift", slowly(blur, street, start=24), window)
    assert result.details["onset_frame"] == pytest.approx(24, abs=6)


@pytest.mark.parametrize("kind", STILL)
def test_stillness_is_marked_and_earns_no_strict_score(small_street, kind):
    still = np.asarray(STILL[kind](small_street[:24]))
    assert "barely_moves" in scored("drift", still).warnings
    assert scored("drift", still, policies="strict").normalized <= 0.2


def test_strict_spares_motion_and_a_pause_that_was_asked_for(small_street):
    assert scored("drift", small_street, policies="strict").normalized >= 0.7
    frozen = small_street[[0] * 16]
    assert scored("drift", frozen, policies="strict", camera_path=["fixed"]).normalized >= 0.7


def test_a_frozen_model_is_never_better(small_street):
    def run(model, change):
        clips = [Sample(str(n), frames=change(small_street[n : n + 12])) for n in range(6)]
        return score(clips, metrics="drift", model=model, policies="benchmark")

    decaying = run("decaying", lambda clip: slowly(blur, clip))
    frozen = run("frozen", lambda clip: clip[[0] * len(clip)])
    assert [one.verdict for one in compare(decaying, frozen).differences] == ["less motion"]
