"""`revisit` on rendered rooms."""

import numpy as np
import pytest
from lesser_clips import STILL
from memory_clips import THERE_AND_BACK, room, scored

from worldatlas_core import Sample, report, score
from worldatlas_core.testing import check_metric, write_video

ASKED = {"camera_path": list(THERE_AND_BACK)}


def test_the_contract():
    check_metric("revisit", fields=ASKED)


@pytest.mark.parametrize(("seed", "focal"), [(0, 0.8), (10, 0.65), (20, 1.0)])
def test_a_faithful_return_beats_a_room_that_forgets(seed, focal):
    assert_memory_counts(seed, focal)


def test_so_it_does_with_features(dinov2):
    assert_memory_counts(10, 0.65, dinov2)


def assert_memory_counts(seed, focal, backend=None):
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
    assert result.details["returns"] == []


def test_true_poses_ask_for_a_return_too():
    frames, poses = room()
    assert scored("revisit", frames[[0] * 41], gt_poses=poses).normalized == 0
    assert scored("revisit", frames, gt_poses=poses).normalized >= 0.8


def test_a_smaller_trip_than_was_asked_scores_less():
    frames, _ = room(degrees=60, count=21)
    asked = room(degrees=180, count=21)[1]
    result = scored("revisit", frames, gt_poses=asked)
    assert result.normalized <= 0.6
    assert result.details["completed"] <= 0.6


def test_a_return_that_was_not_asked_for_is_scored():
    result = scored("revisit", room()[0])
    assert result.normalized >= 0.8
    assert "asked" not in result.details
    assert scored("revisit", room(forgets=True)[0]).normalized <= 0.5


def test_a_full_turn_is_found_by_appearance():
    frames, poses = room(("pan_right",), degrees=360, count=46)
    for request in ({}, {"suite": "memory_loop"}, {"gt_poses": poses}):
        assert scored("revisit", frames, **request).normalized >= 0.8
    assert scored("revisit", frames[:36], suite="memory_loop").normalized == 0


def test_backing_away_leaves_the_view():
    frames, _ = room(("pull_out", "push_in"), count=21)
    assert scored("revisit", frames, suite="memory_loop").normalized >= 0.8
    assert scored("revisit", frames[:12], suite="memory_loop").normalized == 0


def test_each_return_counts_and_the_worst_is_named():
    frames = np.concatenate([room()[0], room(forgets=True)[0][1:]])
    result = scored("revisit", frames, camera_path=2 * ASKED["camera_path"])
    assert result.normalized == pytest.approx(0.55, abs=0.1)
    assert result.details["worst_moment"]["frame"] > 70


def test_one_request_in_two_notations_is_the_same_request():
    asked = [
        scored("revisit", room()[0][[0] * 5], camera_path=path).details["asked"]
        for path in (["pan_right", "pan_left"], "pan right, pan left", ["pan_left", "pan_right"])
    ]
    assert asked[0] == asked[1] != asked[2]


@pytest.mark.parametrize("kind", STILL)
def test_a_still_picture_scores_zero(kind):
    still = np.asarray(STILL[kind](room()[0][:16]))
    assert scored("revisit", still, suite="memory_loop").normalized == 0


def test_size_and_rate_do_not_matter():
    frames = room(forgets=True)[0]
    own = scored("revisit", frames, **ASKED).normalized
    for copy in (frames[::2], frames.repeat(2, axis=1).repeat(2, axis=2)):
        assert scored("revisit", copy, **ASKED).normalized == pytest.approx(own, abs=0.03)


@pytest.mark.parametrize("request_", [{}, {"camera_path": ["pan_right"]}])
def test_one_way_is_not_applicable(request_):
    result = scored("revisit", room()[0][:21], **request_)
    assert (result.eligibility_status, result.normalized) == ("not_applicable", None)


def test_revisit_runs_only_when_named_and_both_reach_the_report(tmp_path):
    video = write_video(tmp_path / "loop.mp4", room()[0])
    sample = Sample("loop", path=video, suite="memory_loop", fields=ASKED)
    assert {"revisit", "drift"} & score(sample).rows[0].metrics.keys() == {"drift"}
    run = score(sample, metrics="revisit,drift", out=tmp_path / "run")
    assert {name for name, one in run.rows[0].metrics.items() if one.measured} >= {
        "revisit",
        "drift",
    }
    report([tmp_path / "run"], out=tmp_path / "report")
    pages = "".join(page.read_text("utf-8") for page in (tmp_path / "report").rglob("*.html"))
    assert "Quality over time" in pages
    assert "The first view and the return" in pages
