"""The values are those of scikit-image and of the authors of LPIPS."""

import json
from pathlib import Path

import numpy as np
import pytest
from fidelity_clips import pan, reference_pair, scored, write_seeded_vgg

import worldatlas_core as wa
from worldatlas_core.testing import check_metric
from worldatlas_fidelity._backends import similarity
from worldatlas_fidelity._backends.lpips import WEIGHTS

EXPECTED = json.loads(Path(__file__).with_name("references.json").read_text())


def check(metric, name, tolerance, **settings):
    clip, truth = reference_pair()
    sample = wa.Sample("a", frames=clip, fields={"gt_video": truth})
    (row,) = wa.score(sample, metrics=metric, settings={metric: settings}).rows
    result, values = row.metrics[metric], EXPECTED[name]["per_frame"]
    assert (result.raw, result.normalized) == (pytest.approx(np.mean(values), abs=tolerance), None)
    for key, wanted in EXPECTED[name].items():
        assert result.details[key] == pytest.approx(wanted, abs=tolerance)
    worst = np.argmax(values) if metric == "lpips" else np.argmin(values)
    assert result.details["worst_moment"]["frame"] == worst


def test_psnr():
    check("psnr", "psnr", 1e-6)


@pytest.mark.parametrize("strip", [1, similarity._STRIP_PIXELS])
def test_ssim(strip, monkeypatch):
    monkeypatch.setattr(similarity, "_STRIP_PIXELS", strip)
    check("ssim", "ssim", 1e-4)


def test_psnr_s_sum_does_not_overflow():
    black = np.zeros((2160, 3840, 3), np.uint8)
    assert similarity.psnr(black, black + 254) == pytest.approx(20 * np.log10(255 / 254), abs=1e-9)


@pytest.mark.packaging  # pip fetches the linear weights.
def test_lpips_on_seeded_weights(tmp_path, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    weights = write_seeded_vgg(tmp_path / "vgg.safetensors")
    check("lpips", "lpips_seeded", 1e-6, checkpoint=weights, precision="float32")
    wa.free_models()


def test_lpips_on_the_published_weights():
    try:
        WEIGHTS.find(download=False, by_hand="")
    except wa.Unavailable:
        pytest.skip("the 553 MB of `worldatlas weights --metrics lpips` have not been fetched")
    check("lpips", "lpips", 1e-4, precision="float32")
    wa.free_models()


def test_frames_too_small_for_the_window():
    assert "at least 11 px" in scored(pan([0, 1], 10, 20), pan([0, 1], 10, 20), "ssim").error


def test_the_contract():
    check_metric("ssim", {"frames.count": 3})
