"""Other projects' words for moves, and requests that are only rows of keys."""

import numpy as np
import pytest
from camera_paths import chain, judge, performed, run_on_frames, with_actions
from key_responses import played

from worldatlas_camera_error import CameraRequest
from worldatlas_core import Sample, SampleError


def controls(request, frames=41):
    return [(s.move.translation, s.move.rotation, s.end) for s in request.segments(frames)]


def asked(text, dialect="worldatlas"):
    return CameraRequest.from_sample(Sample("clip", fields={"camera_path": text}), dialect)


@pytest.mark.parametrize(
    ("dialect", "theirs", "ours"),
    [
        ("vbench", "zoom_in", "push_in"),
        ("vbench", "static", "fixed"),
        ("vbench", "camera tilts down", "tilt_down"),
        ("vbench", "A dog runs, turning left, camera pans right", "pan_right"),
        ("gameworld", "forward_left", "push_in+move_left"),
        ("gameworld", "camera_ur", "tilt_up+pan_right"),
        ("gameworld", "forward_camera_dl", "push_in+tilt_down+pan_left"),
        ("gameworld", "empty", "fixed"),
        ("gamecraft", "w, left_rot", "push_in, pan_left"),
        ("worldplay", "w-3, right-1", "w, w, w, pan_right"),
        ("worldplay", "left-2, a-2", "pan_left, move_left"),
        ("worldplay", "W+left", "push_in+pan_left"),
    ],
)
def test_their_words_mean_ours(dialect, theirs, ours):
    assert controls(asked(theirs, dialect)) == controls(asked(ours))
    if theirs != "W+left":  # It has two meanings.
        assert controls(asked(theirs, None)) == controls(asked(ours))


@pytest.mark.parametrize("text", ["psh_in, camera pans right", "w, up", "w-3, jmp-1"])
def test_no_dialect_is_guessed_to_get_round_an_unknown_word(text):
    with pytest.raises(SampleError, match="unknown camera move"):
        asked(text, None)


@pytest.mark.parametrize("policy", ["native_intended", "strict_intent", "strict"])
def test_every_policy_reads_a_dialect(policy):
    poses = chain(performed("push_in", 31), performed("pan_right", 11))
    settings = {"policy": policy, "action_dialect": "worldplay", "pose_scale": 1}
    assert run_on_frames(41, settings, poses=poses, camera_path="w-3, right-1").normalized > 0.9


def test_a_refusal_names_the_dialect_that_reads_the_words():
    with pytest.raises(SampleError, match="action_dialect=worldplay"):
        asked("w-3, right-1")


@pytest.mark.parametrize("policy", ["native_intended", "strict_intent"])
def test_left_beside_a_key_gets_no_score_until_its_meaning_is_stated(policy):
    turning = played(["w+j"], 48)
    with pytest.raises(SampleError, match=r"two meanings.*=worldplay.*=worldatlas"):
        judge(policy, turning, actions=["W+left"])

    def score(poses, words, **fields):
        found = judge(policy, poses, actions=[words], **fields)
        return found.details.get("native_intent_accuracy", found.raw)

    assert score(turning, "W+left", action_dialect="worldplay") > 0.95
    stated = score(turning, "W+left", action_dialect="worldatlas")
    assert stated == score(turning, "w+a")
    assert score(performed("fixed"), "W+left") == score(performed("fixed"), "w+a")
    assert score(performed("move_left"), "left") == 1


@pytest.mark.parametrize("policy", ["native_intended", "strict_intent"])
def test_keys_that_move_no_camera_are_passed_over(policy):
    plain, more = (
        judge(policy, performed("push_in"), actions=[keys]) for keys in ("w", "w+jump+attack")
    )
    assert more.raw == plain.raw
    assert sorted(more.details["ignored_keys"]) == ["attack", "jump"]


def test_rows_of_keyboard_and_mouse_are_a_request(tmp_path):
    record = {
        "keyboard_condition": [[1, 0, 0, 0]] * 30 + [[0, 0, 0, 0]] * 10,
        "mouse_condition": [[0, 0]] * 30 + [[0, 0.1]] * 10,
    }
    expected = controls(asked("w, w, w, pan_right"))
    assert controls(CameraRequest.from_sample(with_actions(tmp_path, record))) == expected
    arrays = {name: np.array(rows) for name, rows in record.items()}
    assert controls(CameraRequest.from_sample(Sample("clip", fields=arrays))) == expected


@pytest.mark.parametrize("actions", [["w", "j"], "w, j", "w;j", '["w", "j"]'])
def test_actions_in_a_row_are_a_request(actions):
    request = CameraRequest.from_sample(Sample("clip", fields={"actions": actions}))
    assert controls(request) == controls(asked("push_in, pan_left"))
