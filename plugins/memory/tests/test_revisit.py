"""`revisit` on rendered rooms. Seeds from 10 up played no part in choosing its thresholds."""

import numpy as np
import pytest
from memory_clips import THERE_AND_BACK, room, scored

from worldatlas_core import Sample, report, score
from worldatlas_core.testing import check_metric, write_video

ASKED = {"camera_path": list(THERE_AND_BACK)}
FROM_FILE = {"camera_error.backend": "file"}


def test_the_contract():
    check_metric("revisit", fields=ASKED)


@pytest.mark.parametrize(("seed", "focal"), [(0, 0.8), (10, 0.65), (20, 1.0)])
def test_a_faithful_return_beats_a_room_that_forgets(backend, seed, focal):
    faithful, forgetful = (
        scored("revisit", room(seed=seed, focal=focal, forgets=forgets)[0], backend, **ASKED)
        for forgets in (False, True)
    )
    assert faithful.normalized >= 0.8
    assert forgetful.normalized <= 0.5
    assert faithful.eligibility_status == "diagnostic"


def test_a_return_that_stops_a_little_short_is_still_faithful(backend):
    frames, _ = room(seed=10, focal=0.65)
    assert scored("revisit", frames[:-1], backend, **ASKED).normalized >= 0.8


@pytest.mark.parametrize("request_", [ASKED, {"suite": "memory_loop"}], ids=["moves", "suite"])
@pytest.mark.parametrize("held_from", [0, 20], ids=["frozen", "stays away"])
def test_no_return_scores_zero(held_from, request_):
    frames = room()[0][np.minimum(np.arange(41), held_from)]
    result = scored("revisit", frames, **request_)
    assert result.normalized == 0
    assert "no_return" in result.warnings


def test_true_poses_ask_for_a_return_too():
    frames, poses = room()
    assert scored("revisit", frames[[0] * 41], gt_poses=poses).normalized == 0
    assert scored("revisit", frames, FROM_FILE, poses=poses, gt_poses=poses).normalized >= 0.8


def test_a_smaller_trip_than_was_asked_scores_less():
    frames, poses = room(degrees=60, count=21)
    asked = room(degrees=180, count=21)[1]
    result = scored("revisit", frames, FROM_FILE, poses=poses, gt_poses=asked)
    assert result.normalized <= 0.6
    assert "short_trip" in result.warnings


def test_a_return_that_was_not_asked_for_is_scored():
    assert scored("revisit", room()[0]).normalized >= 0.8


@pytest.mark.parametrize("request_", [{}, {"camera_path": ["pan_right"]}])
def test_one_way_is_not_applicable(request_):
    result = scored("revisit", room()[0][:21], **request_)
    assert (result.eligibility_status, result.normalized) == ("not_applicable", None)


def test_both_run_only_when_named_and_reach_the_report(tmp_path):
    video = write_video(tmp_path / "loop.mp4", room()[0])
    sample = Sample("loop", path=video, suite="memory_loop", fields=ASKED)
    assert not {"revisit", "drift"} & score(sample).rows[0].metrics.keys()
    run = score(sample, metrics="all", out=tmp_path / "run")
    assert {name for name, one in run.rows[0].metrics.items() if one.measured} >= {
        "revisit",
        "drift",
    }
    report([tmp_path / "run"], out=tmp_path / "report")
    pages = "".join(page.read_text("utf-8") for page in (tmp_path / "report").rglob("*.html"))
    assert "How well the picture holds" in pages
    assert "The first view and the return" in pages
