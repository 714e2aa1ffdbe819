"""The policy `strict`: doing less cannot earn it, and real footage does."""

import numpy as np
import pytest
from flow_cases import sliding_clip
from lesser_clips import (
    LESS,
    STILL,
    assert_doing_less_earns_nothing,
    assert_the_whole_table,
    read_frames,
)

import worldatlas_core
from worldatlas_core import Sample
from worldatlas_core.testing import render_clip

AEPE = "optical_flow_aepe"
FRAMES = 24


def strict(frames, **fields):
    sample = Sample("clip", frames=np.asarray(frames), fields=fields)
    return worldatlas_core.score(sample, metrics=AEPE, policies="strict").rows[0].metrics[AEPE]


def test_a_rendered_street():
    assert_the_whole_table(strict, render_clip(frames=FRAMES, seed=3))


@pytest.mark.parametrize(
    "name",
    [
        "posed/kitti_straight.mp4",
        "posed/hololens_kitchen.mp4",
        "real/pedestrians_fixed.avi",
        "real/bear_walking.mp4",
    ],
)
def test_footage_from_a_car_a_headset_a_tripod_and_a_hand(footage, name):
    assert_the_whole_table(strict, read_frames(footage / name, FRAMES))


def test_a_faulty_clip_gains_nothing_by_doing_less():
    clip = render_clip("corrupted", frames=FRAMES, seed=3)
    assert_doing_less_earns_nothing(strict, clip)


def test_the_steady_room_beats_the_unsteady_one(footage):
    steady, unsteady = (
        strict(read_frames(footage / f"generated/worldscore_room_{kind}.mp4", 49)).normalized
        for kind in ("steady", "unsteady")
    )
    assert steady > unsteady


def test_stillness_that_was_asked_for_is_free_but_is_no_padding():
    faulty = render_clip("corrupted", frames=FRAMES, seed=3)
    assert strict(STILL["frozen"](faulty), camera_path="fixed").normalized == 1
    whole, padded = (strict(c, camera_path="fixed") for c in (faulty, LESS["half frozen"](faulty)))
    assert padded.normalized <= whole.normalized + 0.05


def test_repeated_frames_are_named_and_the_result_is_never_official():
    result = strict(LESS["doubled"](sliding_clip(frames=8)))
    assert (result.warnings, result.eligibility_status) == (("still_frames",), "diagnostic")
    assert result.normalized == pytest.approx(7 / 15, abs=0.05)
