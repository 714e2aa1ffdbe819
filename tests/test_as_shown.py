"""A video is scored as it is shown: by each frame's time, and without bars."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from grey_clips import grey, raws, write_manifest
from PIL import Image

import worldatlas_core as wa
from worldatlas_core._io.video.bars import find_bars
from worldatlas_core._io.video.timing import Times
from worldatlas_core._tools.report.media import read_frame
from worldatlas_core.testing import render_clip, write_video

CLIP = render_clip(frames=6, width=96, height=64)
STALLS = [10, 20, 30, *[40] * 5, 50, 60, 70, *[80] * 4]


def animate(path, frames, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, lossless=True, **options)
    return path


def write_timed(path, frames, starts, codec="libx264rgb", pixels="rgb24", **tags):
    """`starts` are in tenths of a second."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 10, options={"crf": "0"}, pix_fmt=pixels)
        tags |= {"height": frames.shape[1], "width": frames.shape[2]}
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        for picture, start in zip(frames, starts, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = start, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def levels(run):
    return run.rows[0].metrics["brightness"].details["levels"]


def padded(clip, left=0, top=0, right=0, bottom=0, level=0):
    return np.pad(clip, ((0, 0), (top, bottom), (left, right), (0, 0)), constant_values=level)


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_frames_that_pillow_merged_count_again(score, tmp_path, suffix):
    run = score(animate(tmp_path / f"a{suffix}", grey(*STALLS), duration=100))
    assert (levels(run), run.rows[0].video.fps) == (STALLS, 10)


def test_a_stated_rate_undoes_a_gif_s_rounding(score, tmp_path):
    path = animate(tmp_path / "a.gif", grey(10, 20, *[30] * 64), duration=62.5)
    assert score(path, settings={"frames.fps": 16}).rows[0].video.holds == (1, 1, 64)


@pytest.mark.parametrize(("suffix", "held_bytes"), [(".mp4", 10**6), (".mkv", 2000)])
def test_a_stall_lasts_as_long_as_it_is_shown(score, tmp_path, monkeypatch, suffix, held_bytes):
    monkeypatch.setattr("worldatlas_core._io.video.decoding._AHEAD_BYTES", held_bytes)
    path = write_timed(tmp_path / f"a{suffix}", grey(10, 20, 30, 40, 50), [0, 1, 2, 6, 7])
    run = score(path, settings={"frames.start": 1})
    assert (levels(run), run.rows[0].video.fps) == ([20, 30, 30, 30, 30, 40, 50], 10)
    assert read_frame(path, 6, run.rows[0].video).mean() == 40


@pytest.mark.parametrize(
    ("milliseconds", "fps", "holds"),
    [
        ([60, 60, 70, 60] * 9 + [60], 16, ()),
        ([20, 30] * 9 + [20], 40, ()),
        ([29, 37, 31, 36, 33, 34] * 9 + [0], 30, ()),
        ([20, 20, 40, 40, 40, 40], 50, (1, 1, 2, 2, 2, 2)),
        ([50, 2000, 2000], 20, (1, 40, 40)),
        ([50] * 11 + [1, 49, 50], 20, (*[1] * 11, 0, 1, 1)),
    ],
    ids=["rounded", "coarsely rounded", "jitter", "two rates", "mostly held", "glitch"],
)
def test_only_a_real_change_of_pace_repeats_frames(milliseconds, fps, holds):
    found = Times(np.array(milliseconds) / 1000).steady(None)
    assert found == (pytest.approx(fps, rel=0.01), holds)


def test_a_frozen_animation_counts_and_scores_nothing(tmp_path, caplog):
    pytest.importorskip("worldatlas_flow_aepe")
    animate(tmp_path / "a_1.webp", CLIP, duration=100)
    animate(tmp_path / "a_2.webp", CLIP[[0] * 6], duration=100)
    animate(tmp_path / "b.gif", CLIP[[0] * 6], duration=100)
    animate(tmp_path / "c_without_durations.gif", CLIP[[0] * 6])
    animate(tmp_path / "moves.gif", CLIP, duration=100)
    scores = [r.metrics["flicker"].normalized for r in wa.score(tmp_path, metrics="flicker").rows]
    assert (min(scores[::4]) > 0.5, scores[1:4], caplog.text) == (True, [0, 0, 0], "")


def test_frames_beside_their_animation_are_no_frozen_videos(score, tmp_path):
    animate(tmp_path / "preview.webp", grey(10, 30), duration=100)
    for number, frame in enumerate(grey(10, 30)):
        Image.fromarray(frame).save(tmp_path / f"{number}.webp")
    assert raws(score(tmp_path)) == {"preview": 20}
    (tmp_path / "2.webp").write_bytes(b"damaged")
    assert raws(score(tmp_path)) == {"2": None, "preview": 20}


def test_an_animation_without_durations_states_no_rate(score, tmp_path):
    for name in ("a.gif", "b.png"):
        animate(tmp_path / name, grey(10, 30))
    animate(tmp_path / "c.webp", grey(10, 30), duration=0)
    assert [(row.video.fps, row.video.frame_count) for row in score(tmp_path).rows] == [
        (None, 2)
    ] * 3


def test_the_field_outranks_the_setting_and_that_the_file(score, tmp_path):
    of_the_input = {"fps": 30, "modality": "video", "prediction_stem": "s3"}
    manifest = write_manifest(tmp_path, {}, {"fps": "24000/1000"}, {"fps": "fast"}, of_the_input)

    def rates(**options):
        rows = score(manifest, out=tmp_path / "run", **options).rows
        assert "`fps` must be a number" in rows[2].metrics["brightness"].error
        return [row.video and row.video.fps for row in rows]

    assert rates() == [16, 24, None, 16]
    manifest.write_text(manifest.read_text().replace("24000", "25000"))
    assert rates() == [16, 25, None, 16]
    assert rates(settings={"frames.fps": 8}) == [8, 25, None, 8]
    (tmp_path / "s0.mp4").unlink()
    with pytest.raises(wa.UsageError, match="measured in another way"):
        rates(settings={"frames.fps": 4})


@pytest.mark.parametrize("fps", [4, 60])
def test_frames_with_their_rate_score_as_their_video(tmp_path, caplog, fps):
    pytest.importorskip("worldatlas_flow_aepe")
    (tmp_path / "a").mkdir()
    for number, frame in enumerate(CLIP):
        Image.fromarray(frame).save(tmp_path / "a" / f"{number}.png")
    video = wa.score(write_video(tmp_path / "a.mp4", CLIP, fps, lossless=True), metrics="flicker")
    frames = wa.score(tmp_path / "a", metrics="flicker", settings={"frames.fps": fps})
    assert (frames.rows[0].metrics, caplog.text) == (video.rows[0].metrics, "")
    wa.score([tmp_path / "a", CLIP], metrics="flicker")
    assert caplog.text.count("count as 16 fps") == 1


@pytest.mark.parametrize(
    ("bars", "level"),
    [((0, 50, 0, 50), 0), ((18, 0, 22, 0), 255), ((20, 20, 20, 20), 16), ((0, 0, 0, 40), 0)],
)
def test_bars_are_left_out(score, tmp_path, bars, level):
    clip = padded(CLIP, *bars, level)
    assert levels(score(clip)) == levels(score(CLIP))
    video = score(write_video(tmp_path / "a.mp4", clip, crf=28)).rows[0].video
    assert (video.bars, video.crop) == (bars, (*bars[:2], 96, 64))


def test_bars_are_found_after_a_fade_from_black():
    assert find_bars(padded(np.concatenate([0 * CLIP[:1], CLIP]), 0, 9, 0, 9)) == (0, 9, 0, 9)


def _lit_later():
    clip = padded(CLIP, 0, 20, 0, 20)
    clip[-1, 2:4, 5:7] = clip[-1, -4:-2, 5:7] = 90
    return clip


def _moving_square():
    clip = np.zeros_like(CLIP)
    for number, frame in enumerate(clip):
        cv2.rectangle(frame, (10 + 12 * number, 20), (26 + 12 * number, 40), (255,) * 3, -1)
    return clip


_FALLOFF = np.interp(range(64), [8, 32, 55], [0, 1, 0])[:, None, None]
SCENES = {
    "night sky": padded(CLIP, top=30),
    "dim floor": np.concatenate([CLIP, CLIP // 20], axis=1),
    "fades to black": (CLIP * _FALLOFF).astype(np.uint8),
    "lit later": _lit_later(),
    "plain ground": _moving_square(),
    "black": 0 * CLIP,
}


@pytest.mark.parametrize("name", SCENES)
def test_the_dark_part_of_a_scene_stays(name):
    assert find_bars(SCENES[name]) == (0, 0, 0, 0)


def test_a_crop_is_scored_as_it_is_given(score):
    run = score(padded(CLIP, 0, 20, 0, 20), settings={"frames.crop": "0,0,96,104"})
    assert run.rows[0].video.height == 104


def test_the_benchmark_s_frames_are_the_stored_ones(score, tmp_path):
    path = write_timed(tmp_path / "a.mp4", padded(CLIP[:4], 0, 20, 0, 20), [0, 1, 5, 6])
    named = {"brightness.checkpoint": path, "brightness.backend": "weighted"}
    for options, wanted in (
        ({}, (7, 64)),
        ({"settings": named}, (4, 104)),
        ({"profile": "official", "settings": {"brightness.backend": "plain"}}, (4, 104)),
    ):
        video = score(path, **options).rows[0].video
        assert (video.frame_count, video.height) == wanted


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_is_refused_with_its_name(score, tmp_path, transfer, name):
    options = {"codec": "libx264", "pixels": "yuv420p10le", "color_trc": transfer}
    path = write_timed(tmp_path / "a.mp4", CLIP[:2], [0, 1], **options)
    assert f"is HDR ({name})" in score(path).rows[0].error
