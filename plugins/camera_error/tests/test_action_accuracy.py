"""How often and how soon the camera obeys each key."""

import json
import shutil

import numpy as np
import pytest
from camera_paths import MOVES, OPPOSITE, jittered, judge, motion, performed, poses_from
from key_responses import held, measure, played

from worldatlas_core import Sample, score
from worldatlas_core.testing import check_metric

KEYS = list("wasdjlik")
CHORDS = ["w+d", "w+a", "w+l", "w+j", "s+i", "w+a+l"]
FILE = {"camera_error.backend": "file", "camera_error.pose_scale": 1}


def respond(keys, frames, *, jitter=0.0, seed=0, fps=24, **player):
    poses = jittered(played(keys, frames, **player), jitter, 20 * jitter, seed)
    return measure("action_accuracy", poses, fps=fps, camera_path=held(keys, frames))


def test_the_contract():
    fields = {"camera_path": "move_right", "poses": performed("move_right", 16)}
    check_metric("action_accuracy", FILE, fields)


@pytest.mark.parametrize("keys", [KEYS, CHORDS, ["idle", "w", "idle", "l"]], ids=" ".join)
@pytest.mark.parametrize(("frames", "jitter"), [(1, 0), (4, 0), (10, 0), (20, 0.005)])
def test_an_exact_response_scores_high(keys, frames, jitter):
    found = respond(keys, frames, jitter=jitter, speed=0.05, degrees=3)
    assert found.raw >= 0.95
    assert min(found.details["per_move"].values()) >= 0.95
    assert found.details["latency_frames"] == 0
    assert not found.warnings


@pytest.mark.parametrize("token", MOVES)
def test_each_move_is_told_from_its_opposite(token):
    poses = jittered(performed(token), 0.002)
    right, wrong = (
        measure("action_accuracy", poses, camera_path=asked) for asked in (token, OPPOSITE[token])
    )
    assert (right.raw, right.details["per_move"]) == (1, {token: 1})
    assert (wrong.raw, wrong.details["per_move"]) == (0, {OPPOSITE[token]: 0})


@pytest.mark.parametrize(
    ("keys", "frames"),
    [(KEYS, 10), (KEYS, 4), (["w"], 80), (["w", "a"] * 40, 1), (["idle"] * 7 + ["w"], 10)],
)
@pytest.mark.parametrize("jitter", [0, 0.001, 0.005])
def test_a_frozen_camera_scores_low_and_has_no_latency(keys, frames, jitter):
    for seed in range(10 if jitter else 1):
        found = respond(keys, frames, jitter=jitter, seed=seed, speed=0, degrees=0)
        assert found.raw <= 0.1
        assert found.details["latency_frames"] is None


@pytest.mark.parametrize("size", [0.02, 0.05, 0.08, 0.1, 0.13, 0.17, 0.25, 1])
def test_no_clip_satisfies_two_requests_that_exclude_each_other(size):
    requests = ["fixed", "d", "w", "w+d", "l", "d+l"]
    for poses in (motion((size, 0, 0)), motion(turn=(0, 50 * size, 0)), motion((size / 2, 0, 1))):
        scores = [measure("action_accuracy", poses, camera_path=one).raw for one in requests]
        assert sum(scores) == pytest.approx(1)


@pytest.mark.parametrize("pace", [lambda t: t, np.square, lambda t: t * t * (3 - 2 * t)])
@pytest.mark.parametrize("size", [0.05, 0.5])
def test_a_clear_move_in_five_frames(pace, size):
    poses = jittered(motion((size, 0, 0), count=5, pace=pace), 0.001, 0.02)
    assert measure("action_accuracy", poses, fps=16, camera_path="d").raw == 1
    assert measure("action_accuracy", poses, fps=16, camera_path="fixed").raw == 0
    assert judge("strict", poses, camera_path="d").raw > 0.9
    assert judge("strict", poses, camera_path="fixed").raw < 0.1


def test_a_creep_or_a_single_jump_is_no_response():
    assert respond(KEYS, 10, speed=0.0003, degrees=0.01).raw == 0
    jump = motion((0, 0, 1), count=81, pace=np.round)
    assert measure("action_accuracy", jump, camera_path="w").raw <= 0.1


def test_standing_still_is_right_when_nothing_else_is_asked():
    still, moving = jittered(performed("fixed")), performed("push_in")
    assert measure("action_accuracy", still, camera_path="fixed").raw == 1
    assert measure("action_accuracy", moving, camera_path="fixed").raw == 0


@pytest.mark.parametrize("keys", [KEYS, ["w", "w+a", "w+d", "w+l"]], ids=" ".join)
@pytest.mark.parametrize("jitter", [0, 0.005])
def test_a_dead_key_stands_out(keys, jitter):
    details = respond(keys, 20, dead="a", jitter=jitter).details
    assert details["per_move"].pop("move_left") <= 0.1
    assert min(details["per_move"].values()) >= 0.95
    assert "move_left" not in details["latency_frames_per_move"]


def test_a_move_that_was_not_asked_for_is_wrong():
    found = measure("action_accuracy", played(["w+l"], 40), camera_path="w")
    assert (found.raw, found.details["per_move"]) == (0, {"push_in": 1})
    assert found.details["done_steps"] == {"push_in": {"push_in": 40, "pan_right": 40}}


def test_a_player_may_stay_on_the_ground_while_looking_up():
    tilt = np.r_[np.linspace(0, 50, 21), np.full(20, 50)][:, None] * [1, 0, 0]
    walk = np.r_[np.zeros(20), np.linspace(0, 1, 21)][:, None] * [0, 0, 1]
    assert measure("action_accuracy", poses_from(tilt, walk), camera_path="i, w").raw == 1


@pytest.mark.parametrize("delay", [0, 1, 3, 8, 18])
@pytest.mark.parametrize("jitter", [0, 0.005])
def test_latency_is_found_to_within_a_frame(delay, jitter):
    details = respond(KEYS, 20, delay=delay, jitter=jitter, fps=16).details
    assert details["latency_frames"] == delay
    assert details["latency_ms"] == delay * 62.5
    # A response in the last two frames is shorter than the smoothing, and is not timed.
    timed = 6 if delay == 18 else 7
    assert [*details["latency_frames_per_move"].values()] == pytest.approx([delay] * timed, abs=1)


def test_latency_of_a_release_a_slow_start_and_no_change():
    released = respond(["w", "idle"], 40, delay=5).details
    assert released["latency_frames_per_move"] == {"release": 5}
    assert respond(KEYS, 20, delay=2, inertia=5).details["latency_frames"] == 4
    assert respond(["w"], 40).details["latency_frames"] is None


def test_a_later_response_never_scores_more():
    scores = [respond(KEYS, 20, delay=delay).raw for delay in (0, 3, 6, 12, 18)]
    assert scores == sorted(set(scores), reverse=True)


def test_without_a_frame_rate_there_are_no_milliseconds():
    details = respond(KEYS, 10, delay=2, fps=None).details
    assert (details["latency_frames"], details["latency_ms"]) == (2, None)


@pytest.mark.parametrize("window", [{"frames.stride": 2}, {"frames.start": 9, "frames.count": 50}])
def test_keys_and_delays_belong_to_the_frames_of_the_source(window):
    fields = {"poses": played(KEYS[:4], 20, delay=2), "camera_path": KEYS[:4]}
    run = score(Sample("clip", fields=fields), metrics="action_accuracy", settings=FILE | window)
    result = run.rows[0].metrics["action_accuracy"]
    assert result.details["latency_frames"] == 2
    assert result.normalized > 0.85
    assert result.eligibility_status == "diagnostic"


def test_keys_too_brief_for_the_frames_are_flagged():
    found = measure("action_accuracy", played(["w"], 4), camera_path=KEYS)
    assert "too_few_frames" in found.warnings


def test_the_true_keys_beat_w_alone_on_generated_footage(footage, tmp_path):
    requests = {
        "true": {"actions": CHORDS[:4], "action_frame_counts": [32, 32, 28, 34]},
        "w": {"actions": ["w"]},
    }
    for name, request in requests.items():
        shutil.copy(footage / "generated" / "worldplay_desert_keys.mp4", tmp_path / f"{name}.mp4")
        (tmp_path / f"{name}_actions.json").write_text(json.dumps(request))
    videos = [tmp_path / f"{name}.mp4" for name in requests]
    run = score(videos, metrics="action_accuracy", workers=1)
    true, alone = (row.metrics["action_accuracy"].normalized for row in run.rows)
    assert true > 0.6
    assert alone < 0.2
