"""The benchmark's policies as a user meets them, through the core."""

import subprocess
import sys

import numpy as np
import pytest
from flow_cases import CLIPS, CONFORMANCE, sliding_clip

import worldatlas_core
from worldatlas_core import SampleError, UsageError
from worldatlas_core.testing import check_metric, render_clip
from worldatlas_flow_aepe._backends.dis import Dis
from worldatlas_flow_aepe._normalizations import ErrorRef, WorldScoreMotion

AEPE, MOTION = "optical_flow_aepe", "motion_magnitude"


def results(inputs, metric=AEPE, **settings):
    run = worldatlas_core.score(
        inputs, metrics=[metric], policies="benchmark", settings={AEPE: settings}
    )
    return [result for row in run.rows for result in row.metrics.values()]


@pytest.mark.parametrize("metric", [AEPE, MOTION, "flicker"])
def test_contract(metric):
    check_metric(metric)


def test_corruption_costs_and_freezing_wins_with_a_warning():
    clean, corrupted, frozen = results([render_clip(k) for k in ("clean", "corrupted", "frozen")])
    assert corrupted.raw > 2 * clean.raw > 2 * frozen.raw
    assert (clean.warnings, frozen.warnings) == ((), ("barely_moves",))
    assert (clean.backend, clean.eligibility_status) == ("dis", "diagnostic")
    errors = corrupted.details["pair_errors"]
    assert len(errors) == 15
    assert corrupted.raw == pytest.approx(np.mean(errors))
    assert errors[corrupted.details["worst_pair"]] == max(errors)


@pytest.mark.parametrize(
    ("settings", "curve"),
    [
        ({}, lambda raw: 1 - raw / 1.192),
        ({"error_range": (0, 1e-4)}, lambda raw: 0),
        ({"normalization": "error_ref"}, lambda raw: 1 / (1 + raw / 0.2)),
        ({"normalization": "error_ref", "error_ref": 3}, lambda raw: 1 / (1 + raw / 3)),
    ],
)
def test_normalizations(settings, curve):
    (result,) = results(sliding_clip(), **settings)
    assert result.raw > 0.001
    assert result.normalized == pytest.approx(curve(result.raw))


@pytest.mark.parametrize("raw", [-0.2, float("nan"), {"rotation_error": 1.0}])
def test_error_ref_refuses_what_is_no_error(raw):
    with pytest.raises(SampleError, match="one number"):
        ErrorRef().normalize(raw, {})


@pytest.mark.parametrize("max_side", [1920, 320])
def test_motion_is_in_source_pixels_and_unranked(max_side):
    clip = sliding_clip(right=8, down=-6, width=640, height=384)
    (motion,) = results(clip, "optical_flow", max_side=max_side)
    assert motion.raw == pytest.approx(10, abs=0.3)
    assert motion.normalized is None
    (error,) = results(clip, max_side=max_side)
    assert error.details["motion_magnitude"] == motion.raw
    assert error.details["measured_size"][0] == min(max_side, 640)


def test_all_three_metrics_take_one_flow_pass(monkeypatch):
    passes, measure = [], Dis.measure
    monkeypatch.setattr(Dis, "measure", lambda *args: passes.append(1) or measure(*args))
    run = worldatlas_core.score(
        sliding_clip(), metrics=[AEPE, MOTION, "flicker"], settings={"run.cache": False}
    )
    assert [result.measured for result in run.rows[0].metrics.values()] == [True] * 3
    assert passes == [1]


def test_a_tiny_video_fails_alone():
    tiny, normal = results([sliding_clip(width=48, height=32), sliding_clip()])
    assert (tiny.eligibility_status, tiny.normalized) == ("failed", None)
    assert "too small" in tiny.error
    assert normal.measured


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("max_side", 0),
        ("error_ref", 0),
        ("device", "gpu"),
        ("batch_size", 0),
        ("precision", "int8"),
    ],
)
def test_bad_settings_are_named(key, value):
    with pytest.raises(UsageError, match=f"{AEPE}.{key}"):
        results(sliding_clip(), **{key: value})


def test_missing_weights_give_no_number():
    pytest.importorskip("torch")
    (result,) = results(sliding_clip(), backend="sea_raft")
    assert (result.eligibility_status, result.raw, result.normalized) == ("failed", None, None)
    assert "model.safetensors" in result.error
    assert f"{AEPE}.checkpoint" in result.error


@pytest.mark.parametrize(
    ("settings", "status", "rtol"),
    [
        ({}, "diagnostic", CLIPS["small"]["rtol"]),
        ({"published_weights": True, "batch_size": 2}, "official", CLIPS["small"]["rtol"]),
        ({"published_weights": True, "precision": "bfloat16"}, "diagnostic", 1.6e-2),
    ],
)
def test_sea_raft_on_a_folder_of_frames(stand_in_checkpoint, settings, status, rtol):
    case = CLIPS["small"]
    folder = CONFORMANCE / case["frames"]
    (result,) = results(folder, backend="sea_raft", checkpoint=stand_in_checkpoint, **settings)
    assert result.raw == pytest.approx(case["raw"], rel=rtol)
    assert (result.eligibility_status, result.normalized) == (status, 0)
    assert result.details["precision"] == settings.get("precision", "float32")


def test_the_official_profile_gives_flicker_and_strict_as_diagnostic(stand_in_checkpoint):
    settings = {AEPE: {"checkpoint": stand_in_checkpoint, "published_weights": True}}
    for policies, status in ((None, "official"), ("strict", "diagnostic")):
        (row,) = worldatlas_core.score(
            CONFORMANCE / CLIPS["small"]["frames"],
            metrics=[AEPE, "flicker"],
            profile="official",
            policies=policies,
            settings=settings,
        ).rows
        found = [(result.backend, result.eligibility_status) for result in row.metrics.values()]
        assert found == [("sea_raft", status), ("sea_raft", "diagnostic")]


def test_a_steady_room_has_under_a_third_of_the_error_of_an_unsteady_one(footage):
    names = "worldscore_room_steady.mp4", "worldscore_room_unsteady.mp4"
    steady, unsteady = results([footage / "generated" / name for name in names])
    assert steady.raw < unsteady.raw / 3
    assert steady.warnings == unsteady.warnings == ()


def test_importing_the_plugin_loads_no_heavy_library():
    code = "import sys, worldatlas_flow_aepe; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cv2", "huggingface_hub", "safetensors", "torch"} & set(loaded)


@pytest.mark.parametrize(("right", "expected"), [(0, 0.2395), (4, 0.3999), (30, 1.0)])
def test_worldscores_normalization_of_motion_is_a_choice(right, expected):
    """By hand: 0.25 + 0.5 * ((pixels - 3.2425) / 3.4505 + 0.8638) / 3.6136, and 1 at most."""
    assert WorldScoreMotion().normalize(right, {}) == pytest.approx(expected, abs=1e-4)


def test_motion_is_unranked_until_a_normalization_is_chosen():
    chosen = {MOTION: {"normalization": "worldscore"}}
    plain, ranked = (
        worldatlas_core.score(sliding_clip(), metrics=MOTION, settings=s).rows[0].metrics[MOTION]
        for s in ({}, chosen)
    )
    assert (plain.normalized, ranked.normalized) == (None, pytest.approx(0.4, abs=0.01))
