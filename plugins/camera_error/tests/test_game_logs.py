"""Actions as MineWorld and VPT record them, against a player who obeys them exactly."""

import json

import numpy as np
import pytest
from camera_paths import judge, poses_from
from key_responses import measure
from scipy.ndimage import gaussian_filter1d

from worldatlas_camera_error import CameraRequest
from worldatlas_core import NotApplicable, Sample, SampleError

STEPS = {"forward": (0, 0, 1), "back": (0, 0, -1), "left": (-1, 0, 0), "right": (1, 0, 0)}
LETTERS = dict(zip(STEPS, "wsad", strict=True))


def mineworld(key, pitch, yaw):
    flags = {name: int(name == key) for name in (*STEPS, "jump", "ESC", "hotbar.1")}
    return flags | {"swapHands": 1, "camera": [pitch, yaw]}


def vpt(key, pitch, yaw):
    keys = [f"key.keyboard.{name}" for name in (LETTERS.get(key, "f3"), "left.shift")]
    return {"keyboard": {"keys": keys}, "mouse": {"dx": yaw / 0.15, "dy": pitch / 0.15}}


def session(seed, count=120):
    """Keys that are held for a second, and a hand's uneven turns, in degrees down and right."""
    random = np.random.default_rng(seed)
    keys = np.repeat(random.choice([*STEPS, "forward", ""], count // 20), 20)
    mouse = gaussian_filter1d(random.normal(0, (2, 10), (count, 2)), 4, axis=0)
    mouse *= np.repeat(random.random(count // 10) > 0.3, 10)[:, None]
    return keys.tolist(), (mouse / 0.15).round() * 0.15


def walked(keys, mouse, pitch=20):
    """The player starts by looking down, pans about the vertical, and stays on the ground."""
    down, right = np.cumsum(np.vstack([[pitch, 0], mouse[:-1]]), axis=0).T
    headings = poses_from(right[:, None] * [0, 1, 0])
    steps = 0.04 * np.array([STEPS.get(key, (0, 0, 0)) for key in keys])
    steps = np.einsum("nij,nj->ni", headings[:, :3, :3], steps)
    poses = headings @ poses_from(down[:, None] * [-1, 0, 0])
    poses[1:, :3, 3] = np.cumsum(steps[:-1], axis=0)
    return np.linalg.inv(poses[0]) @ poses


@pytest.mark.parametrize("write", [mineworld, vpt])
@pytest.mark.parametrize("seed", range(4))
def test_a_player_who_obeys_scores_high_and_one_who_turns_the_wrong_way_low(write, seed):
    keys, mouse = session(seed)
    log = [write(key, *turn) for key, turn in zip(keys, mouse.tolist(), strict=True)]
    right, wrong = walked(keys, mouse), walked(keys, -mouse)
    assert judge("strict", right, actions=log).raw > 0.9
    assert measure("action_accuracy", right, fps=20, actions=log).raw > 0.9
    no_turn_asked = np.mean(np.abs(mouse[:-1]).max(axis=1) < 1.051)
    assert judge("strict", wrong, actions=log).raw <= no_turn_asked
    assert measure("action_accuracy", wrong, fps=20, actions=log).raw <= no_turn_asked


@pytest.mark.parametrize("name", ["clip.jsonl", "clip_actions.jsonl", "clip_actions.json"])
def test_the_benchmarks_policy_sees_the_mouse_too(name, tmp_path):
    log, mouse = [mineworld("", 0, 1.25)] * 25, np.tile([0, 1.25], (25, 1))
    lines = "\r\n".join(map(json.dumps, log))
    (tmp_path / name).write_text(lines if name.endswith("l") else json.dumps({"actions": log}))
    for sign, accuracy in ((1, 1), (-1, 0)):
        poses = walked([""] * 25, sign * mouse, pitch=0)
        found = judge("native_intended", poses, Sample("clip", tmp_path / "clip.mp4"))
        assert found.details["native_intent_accuracy"] == pytest.approx(accuracy, abs=1e-4)
        assert not found.official


@pytest.mark.parametrize(
    "line", ['{"stick": [0.3, 0.1]}', '{"yaw": 0}', '{"camera": [1]}', '{"mouse": {}}', "{oops", ""]
)
def test_a_log_that_is_not_understood_is_never_standing_still(line, tmp_path):
    (tmp_path / "clip.jsonl").write_text(f"{line}\n" * 9)
    with pytest.raises(SampleError, match=r"^clip\.jsonl"):
        CameraRequest.from_sample(Sample("clip", tmp_path / "clip.mp4"))


def test_a_manifest_or_captions_named_after_the_video_are_no_log(tmp_path):
    (tmp_path / "clip.jsonl").write_text('{"prediction_path": "clip.mp4"}')
    with pytest.raises(NotApplicable):
        CameraRequest.from_sample(Sample("clip", tmp_path / "clip.mp4"))
    for text in ('{"caption": "a dog"}', "{cut short"):
        (tmp_path / "clip.jsonl").write_text(text)
        sample = Sample("clip", tmp_path / "clip.mp4", fields={"camera_path": "w"})
        assert CameraRequest.from_sample(sample).source == "camera_path"


@pytest.mark.parametrize("write", [mineworld, vpt])
@pytest.mark.parametrize("key", ["left", ""])
@pytest.mark.parametrize("pixels", [(0, 1), (0, 3), (-2, 7)])
def test_a_twitch_costs_nothing_whether_it_is_followed_or_not(write, key, pixels):
    keys, mouse = [key] * 40, np.tile(0.15 * np.array(pixels), (40, 1))
    log = [write(key, *turn) for turn in mouse.tolist()]
    for share in (0, 0.5, 1):
        poses = walked(keys, share * mouse)
        assert judge("strict", poses, actions=log).raw > 0.9999
        assert measure("action_accuracy", poses, fps=20, actions=log).raw == 1
    benchmarks = judge("native_intended", poses, actions=log).details["native_intent_accuracy"]
    assert benchmarks > 0.999
    assert judge("strict", walked(keys, -8 * mouse), actions=log).raw < 0.7


def test_a_model_that_drops_the_twitches_of_a_session_scores_high():
    keys, mouse = session(0)
    log = [vpt(key, *turn) for key, turn in zip(keys, mouse.tolist(), strict=True)]
    poses = walked(keys, mouse * (np.abs(mouse) > 1.051))
    assert judge("strict", poses, actions=log).raw > 0.99
    assert measure("action_accuracy", poses, fps=20, actions=log).raw > 0.95


def test_a_small_turn_counts_in_full_if_the_log_asks_for_no_more():
    mouse = np.zeros((40, 2))
    mouse[10:12, 1] = 1.5
    log = [mineworld("", *turn) for turn in mouse.tolist()]
    assert judge("strict", walked([""] * 40, mouse), actions=log).raw == pytest.approx(1)
    assert judge("strict", walked([""] * 40, 0 * mouse), actions=log).raw == 0
