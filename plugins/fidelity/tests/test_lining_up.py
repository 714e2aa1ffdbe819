"""Ground truth of another rate, shape or colour tag gives the right score, or names the setting."""

import re

import av
import numpy as np
import pytest
from fidelity_clips import pan, scored
from PIL import Image

import worldatlas_core as wa
from worldatlas_core.testing import write_video

TRUTH = pan(np.arange(25) / 2)
EXACT = 100


def save(path, frames, fps=16):
    return write_video(path, frames, fps, lossless=True)


def resized(clip, width, height):
    return np.array([Image.fromarray(f).resize((width, height), Image.BICUBIC) for f in clip])


def noisy(clip):
    return np.random.RandomState(0).normal(clip, 5).clip(0, 255).astype(np.uint8)


def boxed(clip, rows=20):
    return np.pad(clip, ((0, 0), (rows, rows), (0, 0), (0, 0)))


def remedy(result):
    return dict(re.findall(r"frames\.(\w+)=([\d,]*\d)", result.error.partition(", or")[0]))


@pytest.mark.parametrize(
    ("fps", "numbers", "frames"),
    [
        (10, range(0, 18, 3), {}),
        (10, range(0, 18, 3), {"start": 2, "stride": 2}),
        (10, range(3, 18, 3), {"gt_start": 3}),
        (16, [0, 2, 4, 6, 8, 9, 11], {}),
        (29.97, range(5), {}),
        (8, range(5), {"gt_stride": 1}),
    ],
)
def test_frames_pair_by_time(tmp_path, fps, numbers, frames):
    clip, truth = save(tmp_path / "a.mp4", TRUTH[numbers], fps), save(tmp_path / "t.mp4", TRUTH, 30)
    assert scored(clip, truth, **frames).raw == EXACT


def test_a_faster_prediction_is_scored_where_there_is_a_true_frame(tmp_path):
    clip = TRUTH[:10].copy()
    clip[6] //= 2
    files = save(tmp_path / "a.mp4", clip, 30), save(tmp_path / "t.mp4", TRUTH[::3], 10)
    details = scored(*files, start=1).details
    assert [value == EXACT for value in details["per_frame"]] == [True, False, True]
    assert details["worst_moment"]["frame"] == 6


def test_a_frozen_gif_is_scored_as_far_as_the_truth_goes(tmp_path):
    Image.fromarray(TRUTH[0]).save(tmp_path / "a.gif", duration=2000)
    assert len(scored(tmp_path / "a.gif", TRUTH[:5]).details["per_frame"]) == 5


def test_a_gif_s_rounded_rate_is_the_true_one(tmp_path):
    first, *rest = map(Image.fromarray, TRUTH[:3])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=1000 / 15)
    result = scored(tmp_path / "a.gif", save(tmp_path / "t.mp4", TRUTH[:3], 15))
    assert result.details["ground_truth"]["stride"] == 1


@pytest.mark.parametrize("frames", [{}, {"start": 1}])
def test_every_fourth_frame_fails_with_the_setting(frames):
    clip = noisy(TRUTH[::4])
    settings = remedy(scored(clip, TRUTH, **frames))
    assert settings == {"gt_stride": "4"}
    assert scored(clip, TRUTH, **frames, **settings).raw == scored(clip, TRUTH[::4], **frames).raw


def test_a_poor_prediction_s_stride_shows_with_the_lengths():
    poor = (TRUTH[::4] // 3 + pan(range(50, 57)) // 3 * 2).astype(np.uint8)
    assert remedy(scored(poor, TRUTH, gt_start=0)) == {"gt_stride": "4"}
    assert scored(TRUTH[[0] * 7], TRUTH).measured


def test_an_offset_is_told_in_true_frames():
    assert remedy(scored(noisy(TRUTH[8::4]), TRUTH, gt_stride=4)) == {"gt_start": "8"}


def test_models_compare_if_they_met_the_same_true_frames(tmp_path):
    truth = save(tmp_path / "t.mp4", TRUTH, 30)
    timed, told, other = (
        scored(save(tmp_path / "a.mp4", TRUTH[:9:3], 10), truth),
        scored(TRUTH[:9:3], truth, gt_stride=3),
        scored(TRUTH[:6:2], truth, gt_stride=2),
    )
    assert timed.details["asked"] == told.details["asked"] != other.details["asked"]


def test_sides_that_were_stretched_to_multiples_of_16():
    truth = pan(range(3), 36, 64)
    assert scored(resized(truth, 64, 48), truth).raw == EXACT


def test_another_shape_is_fitted_as_the_user_says():
    truth = pan(range(2), 90, 160)
    stretched, cut = resized(truth, 104, 60), resized(truth[:, :, 2:158], 104, 60)
    assert "frames.gt_fit" in scored(stretched, truth).error
    assert scored(stretched, truth, gt_fit="stretch").raw == EXACT
    assert scored(cut, truth, gt_fit="center_crop").raw == EXACT


def test_a_file_of_two_panels_is_its_own_truth(tmp_path):
    settings = {"frames.gt_crop": "0,0,64,48", "frames.crop": "64,0,64,48"}
    results = []
    for name, clip in {"one": noisy(TRUTH[:4]), "other": TRUTH[:4]}.items():
        path = save(tmp_path / name / "a.mp4", np.concatenate([TRUTH[:4], clip], axis=2))
        run = wa.score(path.parent, metrics="psnr", settings=settings, out=tmp_path / "runs" / name)
        results.append(run.rows[0].metrics["psnr"])
        assert results[-1].raw == scored(clip, TRUTH).raw
    assert results[0].details["asked"] == results[1].details["asked"]
    report = wa.report(run.folder, tmp_path / "report").parent
    assert {Image.open(poster).size for poster in report.rglob("*true*.jpg")} == {(64, 48)}
    save(tmp_path / "other" / "b.mp4", np.concatenate([TRUTH[:2]] * 2, axis=2))
    path.unlink()
    settings["frames.gt_crop"] = "1,0,64,48"
    with pytest.raises(wa.UsageError, match="measured in another way"):
        wa.score(path.parent, metrics="psnr", settings=settings, out=run.folder)


@pytest.mark.parametrize("scale", [1, 2])
def test_a_trim_asks_whether_the_truth_is_trimmed_too(scale):
    truth = pan(range(3), 64 * scale, 64 * scale)
    clip = resized(truth, 64, 64)
    settings = remedy(scored(clip, truth, crop="4,4,56,56"))
    assert settings == {"gt_crop": ",".join(str(scale * n) for n in (4, 4, 56, 56))}
    assert scored(clip, truth, crop="4,4,56,56", **settings).raw > 55
    assert scored(clip, truth, crop="4,4,56,56", gt_fit="stretch").raw < 30


def test_bars_change_no_score_and_hide_nothing():
    clip, truth = noisy(TRUTH[:3]), TRUTH[:3]
    generated = boxed(clip) + (boxed(0 * clip + 1) == 0) * noisy(boxed(0 * clip))
    for own, true in (
        (boxed(clip), truth),
        (clip, boxed(truth)),
        (boxed(clip), boxed(truth)),
        (boxed(clip, 30), boxed(truth)),
        (generated, boxed(truth)),
    ):
        assert scored(own, true).raw == scored(clip, truth).raw
    assert scored(boxed(truth[:, 8:-8], 8), truth).raw < 15


def write_yuv(path, matrix, converted_with):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 16, options={"qp": "0"}, width=64, height=48)
        stream.codec_context.colorspace = matrix
        for picture in TRUTH[:2]:
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame = frame.reformat(format="yuv420p", dst_colorspace=converted_with)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")))
        container.mux(stream.encode(None))
    return path


def test_an_untagged_video_has_the_other_s_yuv_or_its_rgb(tmp_path):
    tagged = write_yuv(tmp_path / "tagged.mp4", 1, "ITU709")
    same_yuv = write_yuv(tmp_path / "yuv.mp4", 2, "ITU709")
    same_rgb = write_yuv(tmp_path / "rgb.mp4", 2, "ITU601")
    assert scored(same_yuv, tagged).raw == scored(tagged, same_yuv).raw == EXACT
    assert scored(same_rgb, tagged).raw > scored(same_rgb, same_yuv).raw + 6


@pytest.mark.parametrize(
    ("clip", "truth", "frames"),
    [
        (TRUTH[:8], TRUTH, {"start": 4}),
        (TRUTH[4:8], TRUTH, {"gt_start": 4}),
        (TRUTH[:8], TRUTH[4:], {"start": 4, "gt_start": 0}),
        (TRUTH[:8], TRUTH.repeat(2, axis=0), {"start": 4, "gt_stride": 2}),
    ],
    ids=["in both", "in the truth", "in the prediction", "strided"],
)
def test_the_baseline_repeats_the_last_conditioning_frame(clip, truth, frames):
    errors = np.square(TRUTH[4:8] - TRUTH[3].astype(float)).mean(axis=(1, 2, 3))
    baseline = scored(clip, truth, **frames).details["per_frame_baseline"]
    assert baseline == pytest.approx(10 * np.log10(255**2 / errors))


def test_a_saved_array_is_a_truth(tmp_path):
    np.save(tmp_path / "a.npy", TRUTH[:3].transpose(0, 3, 1, 2) / 255)
    run = wa.score({"a": TRUTH[:3]}, metrics="psnr", gt_videos=tmp_path)
    assert run.rows[0].metrics["psnr"].raw == EXACT
