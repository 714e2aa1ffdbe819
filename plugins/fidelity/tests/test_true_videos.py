"""The true video is found and kept in step, or else the result says what to change."""

import re

import numpy as np
import pytest
from click.testing import CliRunner
from fidelity_clips import pan, scored
from PIL import Image

import worldatlas_core as wa
from worldatlas_core._cli import main
from worldatlas_core.testing import write_video

TRUTH = pan(range(16))
EXACT = 100


def save(path, frames, fps=16):
    return write_video(path, frames, fps, lossless=True)


def test_it_may_be_any_input(tmp_path):
    (tmp_path / "all").mkdir()
    for clip, frames in enumerate([TRUTH[::-1], TRUTH]):
        for number, frame in enumerate(frames[:4]):
            Image.fromarray(frame).save(tmp_path / "all" / f"N_{clip}_{number}.png")
    file = save(tmp_path / "true.mp4", TRUTH)
    for truth in (TRUTH, list(TRUTH), file, str(file), tmp_path / "all" / "N_1_*"):
        assert scored(TRUTH[:4], truth).details["per_frame"] == [EXACT] * 4


def test_a_default_job_has_the_metrics_only_with_true_videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("mine/a.mp4", "mine/b.mp4"):
        save(tmp_path / name, pan([0.2, 1.2, 2.2]))
    plain = CliRunner().invoke(main, ["score", "mine", "--out", "run"])
    stored = "".join(path.read_text() for path in tmp_path.glob("run/*.json*"))
    assert not re.search("psnr|ssim|lpips", plain.output + stored)

    save(tmp_path / "mine/true/a.mov", TRUTH)
    CliRunner().invoke(main, ["score", "mine", "--out", "run", "--gt-videos", "mine/true"])
    a, b = wa.read_run("run").rows
    assert {"psnr", "ssim"} == a.metrics.keys() & {"psnr", "ssim", "lpips"}
    assert (a.metrics["ssim"].raw > 0.9, a.metrics["ssim"].details["motion"] > 0) == (True, True)
    assert (b.metrics["ssim"].eligibility_status, b.fields) == ("not_applicable", {})
    assert wa.score("mine", out="run", metrics="psnr").rows[0].metrics == a.metrics
    with pytest.raises(wa.UsageError, match=r"no video named like a prediction \(b\)"):
        wa.score("mine/b.mp4", gt_videos="mine/true")


def test_lpips_fetches_nothing_without_a_true_video(caplog):
    run = wa.score(TRUTH[:2], metrics="lpips", settings={"lpips.checkpoint": "absent"})
    assert (run.rows[0].metrics["lpips"].eligibility_status, caplog.text) == ("not_applicable", "")


def test_the_window_applies_to_both():
    clip = TRUTH.copy()
    clip[7] = TRUTH[6]
    values = scored(clip, TRUTH, start=3, stride=2, count=4).details["per_frame"]
    assert [value == EXACT for value in values] == [True, True, False, True]


def test_a_changed_true_video_is_measured_again(tmp_path):
    first = scored(TRUTH[:3], save(tmp_path / "true.mp4", TRUTH[:3]))
    second = scored(TRUTH[:3], save(tmp_path / "true.mp4", TRUTH[:3] // 2))
    assert first.raw > second.raw
    assert first.details["asked"] != second.details["asked"]


def test_another_size_is_resized():
    large = pan(range(3), 97, 128)
    small = [np.asarray(Image.fromarray(frame).resize((64, 48), Image.BICUBIC)) for frame in large]
    assert scored(np.array(small), large).raw == EXACT


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        (
            lambda path: TRUTH[:, :, :44],
            "is 64x48 and the ground truth is 44x48, which is another shape. Set frames.gt_fit",
        ),
        (lambda path: save(path, TRUTH, 30), "not by 1.88. Set frames.gt_stride=1$"),
        (lambda path: TRUTH[:5], "ends before the prediction. .* frames.count=5"),
        (lambda path: path, "the ground truth true.mp4 is missing"),
        (
            lambda path: path.touch() or path,
            "the ground-truth video cannot be used: the file is empty",
        ),
        (lambda path: TRUTH / 255, "gt_video of a must be .* uint8"),
    ],
)
def test_what_does_not_match_is_not_scored(tmp_path, truth, cause):
    result = scored(save(tmp_path / "a.mp4", TRUTH[:8]), truth(tmp_path / "true.mp4"))
    assert (result.eligibility_status, result.raw) == ("failed", None)
    assert re.search(cause, result.error)


@pytest.mark.parametrize("given", [1, 2, 6])
@pytest.mark.parametrize("side", ["truth", "prediction"])
def test_conditioning_frames_in_one_video_fail_with_the_setting_that_fixes_it(given, side):
    clip, truth = (TRUTH[given:], TRUTH) if side == "truth" else (TRUTH, TRUTH[given:])
    noisy = np.random.RandomState(0).normal(clip * 0.9, 5).clip(0, 255).astype(np.uint8)
    error = scored(noisy, truth).error
    assert f"out of step by {given} frame" in error
    remedy = dict(re.findall(r"frames\.(\w+)=(\d+)", error.partition(", or")[0]))
    assert scored(clip, truth, **remedy).raw == EXACT


def test_a_wrong_setting_fails_too():
    assert "frames.gt_start=4" in scored(TRUTH[4:12], TRUTH, gt_start=3).error
    assert "frames.gt_start=4" in scored(TRUTH[4:12], TRUTH, gt_start=7).error


@pytest.mark.parametrize(
    ("times", "truth", "frames"),
    [
        (np.arange(10) / 2, TRUTH, {}),
        (np.maximum(np.arange(10) - 3, 0), TRUTH, {}),
        (np.minimum(np.arange(10), 3), TRUTH, {"start": 4}),
        (np.arange(1, 10) / 2, TRUTH[1:], {}),
        (np.maximum(np.arange(10) - 2, 0), TRUTH[1:], {}),
        (np.arange(2, 14, 2), TRUTH[1:], {}),
        (np.full(8, 3), TRUTH, {"gt_start": 4}),
        (np.arange(3, 10), TRUTH, {"gt_start": 4}),
        (np.arange(500, 510), TRUTH, {}),
    ],
    ids=["slow", "late", "stops", "slow at once", "waits", "fast", "frozen", "stated", "unrelated"],
)
def test_a_model_that_is_merely_wrong_is_scored(times, truth, frames):
    assert scored(pan(times), truth, **frames).measured


def test_models_that_save_their_videos_differently_are_scored_alike():
    beside = np.concatenate([TRUTH[::-1], pan(np.arange(16) * 0.99)], axis=2)
    cropped = scored(beside, TRUTH, crop="64,0,64,48", start=4)
    plain = scored(beside[4:, :, 64:], TRUTH, gt_start=4)
    assert (cropped.raw, cropped.variant) == (plain.raw, plain.variant)
    assert cropped.details["asked"] == plain.details["asked"]
    assert "frames.crop" in scored(beside, TRUTH).error


def test_copied_conditioning_frames_are_pointed_out():
    assert "frames.start=2" in scored(pan([0, 1, 1.9, 2.8]), TRUTH).advice[0]


def test_stillness_is_marked_unless_the_truth_is_still():
    frozen = TRUTH[[0] * 6]
    assert scored(frozen, TRUTH).warnings == ("barely_moves",)
    assert scored(frozen, frozen).warnings == ()


def test_the_report_says_whether_a_video_beats_a_still(tmp_path):
    clips = {"moves": pan(np.arange(6) * 0.9), "stays": TRUTH[[0] * 6]}
    samples = [wa.Sample(k, frames=v, fields={"gt_video": TRUTH}) for k, v in clips.items()]
    wa.score(samples, metrics="psnr,ssim", out=tmp_path / "run")
    pages = sorted(wa.report(tmp_path / "run", tmp_path / "report").parent.glob("videos/*.html"))
    said = [set(re.findall("is (closer|no closer) to", page.read_text())) for page in pages]
    assert said == [{"closer"}, {"no closer"}]
