"""The metric as a user meets it, through the core."""

import subprocess
import sys

import numpy as np
import pytest
from trajan_clips import moving_disc, score_clip

import worldatlas_core
from worldatlas_core.testing import check_metric, render_clip
from worldatlas_trajan import worldatlas_warnings


def test_contract():
    check_metric("trajan")


def test_an_embedded_result():
    result = score_clip(render_clip(frames=6), "case")
    assert (result.backend, result.eligibility_status) == ("proxy", "diagnostic")
    assert result.normalized == result.raw
    assert result.details["frame_count"] == len(result.details["jaccard_per_frame"]) == 6
    assert not result.warnings


@pytest.mark.parametrize("alias", ["trajan_average_jaccard", "trajectory_reconstruction_quality"])
def test_aliases(alias):
    run = worldatlas_core.score(render_clip(frames=2), metrics=[alias])
    assert list(run.rows[0].metrics) == ["trajan"]


def test_the_proxy_does_not_depend_on_the_id():
    frames = render_clip("corrupted", frames=4)
    assert score_clip(frames, "a").raw == score_clip(frames, "b").raw


@pytest.mark.parametrize("noise", [0, 3])
def test_a_frozen_clip_wins_with_a_warning(noise):
    frames = render_clip("frozen")
    grain = np.random.default_rng(0).integers(-noise, noise + 1, frames.shape)
    result = score_clip((frames + grain).clip(0, 255).astype(np.uint8))
    assert result.raw > 0.98
    assert result.warnings == ("barely_moves",)


def test_a_blank_clip_is_static():
    assert score_clip(np.zeros((4, 16, 16, 3), np.uint8)).warnings == ("barely_moves",)


def test_a_small_moving_object_is_not_static():
    assert not score_clip(moving_disc(3, radius=20)).warnings


def test_the_proxy_sees_the_whole_of_a_long_video():
    frames = render_clip(frames=170, width=64, height=48)
    frames[160:] = render_clip("corrupted", frames=170, width=64, height=48)[160:]
    result = score_clip(frames, policy="strict")
    assert (result.details["frame_count"], result.warnings) == (170, ())
    assert result.details["worst_moment"]["frame"] >= 160


def test_every_warning_has_words():
    assert {each.code for each in worldatlas_warnings()} == {"unseen_frames"}


@pytest.mark.parametrize(
    "setting", [{"target_track_count": 0}, {"device": "gpu"}, {"precision": "int8"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(worldatlas_core.UsageError, match=next(iter(setting))):
        score_clip(render_clip(frames=2), backend="trajan", **setting)


def test_missing_weights_are_a_failure_that_names_both_files(empty_hub_cache):
    pytest.importorskip("jax")
    result = score_clip(render_clip(frames=2), backend="trajan")
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    for word in (
        "bootstapir_checkpoint_v2.npy",
        "track_autoencoder_ckpt.npz",
        "worldatlas weights",
    ):
        assert word in result.error


@pytest.mark.parametrize(
    ("backend", "module", "remedy"),
    [("trajan", "jax", '"jax>='), ("tapnet", "tapnet", "google-deepmind/tapnet@")],
)
def test_a_missing_runtime_is_a_failure_with_its_remedy(monkeypatch, backend, module, remedy):
    monkeypatch.setitem(sys.modules, module, None)
    result = score_clip(render_clip(frames=2), backend=backend)
    assert (result.eligibility_status, result.normalized) == ("failed", None)
    assert remedy in result.error


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys, worldatlas_core, worldatlas_trajan
assert not {"cv2", "jax", "huggingface_hub"} & set(sys.modules)
from worldatlas_core.testing import render_clip
assert worldatlas_core.score(render_clip(frames=2), metrics="trajan").rows[0].metrics["trajan"].raw
assert not {"jax", "huggingface_hub"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
