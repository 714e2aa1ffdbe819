"""Other projects' words for moves, and requests that are only rows of keys."""

import numpy as np
import pytest
from camera_paths import chain, judge, performed, run_on_frames, with_actions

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


@pytest.mark.parametrize("policy", ["native_intended", "strict_intent", "strict"])
def test_every_policy_reads_a_dialect(policy):
    poses = chain(performed("push_in", 31), performed("pan_right", 11))
    settings = {"policy": policy, "action_dialect": "worldplay", "pose_scale": 1}
    assert run_on_frames(41, settings, poses=poses, camera_path="w-3, right-1").normalized > 0.9


def test_a_refusal_names_the_dialect_that_reads_the_words():
    with pytest.raises(SampleError, match="action_dialect=worldplay"):
        asked("w-3, right-1")


@pytest.mark.parametrize("policy", ["native_intended", "strict_intent"])
@pytest.mark.parametrize(("words", "warned"), [("W+left", True), ("w+a", False), ("left", False)])
def test_left_beside_a_key_is_ambiguous(policy, words, warned):
    score = judge(policy, performed("push_in"), actions=[words])
    assert ("ambiguous_action" in score.warnings) == warned


@pytest.mark.parametrize("policy", ["native_intended", "strict_intent"])
def test_keys_that_move_no_camera_are_passed_over_with_a_notice(policy):
    plain, more = (
        judge(policy, performed("push_in"), actions=[keys]) for keys in ("w", "w+jump+attack")
    )
    assert more.raw == plain.raw
    assert sorted(more.details["ignored_keys"]) == ["attack", "jump"]
    assert "passed over" in " ".join(more.advice)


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
