import functools

import numpy as np
import pytest
from content_loops import Consistency
from content_models import clip_of, scored

import worldatlas_core as wa
from worldatlas_core.testing import write_video

consistent = functools.partial(scored, "subject_consistency")

VBENCH = {(36, 50): 0.93332346, (300, 230): 0.93400095, (48, 48): 0.93452661}
"""By the clip's size: VBench 45e79ec with DINO's own code, from benchmarks/content_vs_vbench.py."""


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_it_equals_a_plain_loop(tiny, fps):
    result = consistent(clip_of(), fields={"fps": fps}, checkpoint=tiny("dinov2"))
    assert result.raw == pytest.approx(Consistency(tiny("dinov2"))(clip_of(), fps), abs=1e-5)
    assert result.raw < 0.95


@pytest.mark.parametrize("size", VBENCH)
def test_a_vit_gives_vbenchs_value(tiny, size):
    result = consistent(clip_of(6, *size), fields={"fps": 30}, checkpoint=tiny("vit"))
    assert result.raw == pytest.approx(VBENCH[size], abs=1e-6)


def test_the_frame_rate_does_not_count(tiny):
    slow, fast = (
        consistent(clip_of(13)[::step], fields={"fps": 24 / step}, checkpoint=tiny("dinov2"))
        for step in (3, 1)
    )
    assert slow.raw == pytest.approx(fast.raw, abs=1e-6)


def test_a_very_short_video_is_judged_by_its_ends(tiny):
    result = consistent(clip_of(3), fields={"fps": 60}, checkpoint=tiny("dinov2"))
    assert result.details["frames"] == [2]


def test_a_frozen_video_is_perfect_and_marked(tiny):
    result = consistent(clip_of(1).repeat(5, 0), checkpoint=tiny("dinov2"))
    assert result.normalized == pytest.approx(1)
    assert "barely_moves" in result.warnings


def test_the_worst_moment_reaches_the_report(tiny, tmp_path):
    frames = clip_of(2)[[0] * 6 + [1] * 4]
    video = write_video(tmp_path / "cow.mp4", frames, lossless=True)
    settings = {"subject_consistency.checkpoint": tiny("dinov2"), "frames.fps": 16}
    run = wa.score(video, metrics="subject_consistency", settings=settings, out=tmp_path / "run")
    details = run.rows[0].metrics["subject_consistency"].details
    assert details["worst_moment"]["frame"] == 6
    assert np.less(details["to_first"], 0.999).tolist() == [False, False, True, True]
    assert np.less(details["to_previous"], 0.999).tolist() == [False, False, True, False]
    wa.report([tmp_path / "run"], out=tmp_path / "report")
    pages = "".join(page.read_text("utf-8") for page in (tmp_path / "report").rglob("*.html"))
    assert all(words in pages for words in ("Likeness along", "Worst moment", "At its worst"))
