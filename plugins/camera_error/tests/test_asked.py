"""Two results compare if they were asked the same thing, and each says where it did worst."""

import numpy as np
import pytest
from camera_paths import (
    MOVES,
    POLICIES,
    chain,
    judge,
    motion,
    performed,
    poses_from,
    scaled,
    winding,
)
from key_responses import measure
from pose_writers import tum


def asked(count=49, policy="strict", **fields):
    return repr(judge(policy, motion(count=count), **fields).asked)


@pytest.mark.parametrize("policy", POLICIES)
def test_moves_are_the_same_however_they_are_written(policy):
    spellings = [
        asked(49, policy, camera_path="push_in, pan_left"),
        asked(81, policy, camera_path="Push In, push_in, pan_left, pan-left"),
        asked(81, policy, actions=["w", "j"], action_frame_counts=[40, 41]),
        asked(17, policy, actions=["forward", "turn_left"], action_frame_counts=[9, 8]),
    ]
    assert len(set(spellings)) == 1
    for other in ("pan_left, push_in", "push_in, pan_right", "push_in, push_in, pan_left"):
        assert asked(49, policy, camera_path=other) != spellings[0]


def test_true_poses_are_the_same_in_any_file_world_or_number(tmp_path):
    (tmp_path / "true.txt").write_text(tum(winding(81).round(5)))
    forms = [
        asked(gt_poses=winding(49)),
        asked(16, gt_poses=winding(16)),
        asked(81, gt_poses=tmp_path / "true.txt"),
        asked(gt_poses=scaled(poses_from((40, -70, 110), (5, -3, 8)) @ winding(49), 100)),
        asked(gt_poses=np.linalg.inv(winding(49)), gt_convention="world_to_camera"),
    ]
    assert len(set(forms)) == 1


def test_other_true_poses_are_not():
    paths = [performed(token) for token in ("fixed", *MOVES)]
    paths += [motion(turn=(0, degrees, 0)) for degrees in (40, 360, -360)]
    orders = ["push_in move_left", "move_left push_in", "pan_left pan_right", "pan_right pan_left"]
    orders += ["push_in pull_out", "move_left move_right"]
    paths += [chain(*(performed(token, 25) for token in order.split())) for order in orders]
    assert len({asked(gt_poses=path) for path in paths}) == len(paths)


def test_the_unit_counts_only_for_a_figure_in_that_unit():
    for metric, kinds in (("ate", 2), ("trans_err", 1)):
        found = [measure(metric, winding(), gt_poses=scaled(winding(), by)) for by in (1, 100)]
        assert len({repr(one.asked) for one in found}) == kinds


@pytest.mark.parametrize("policy", [*sorted(POLICIES.keys() - {"pose_gt"}), "action_accuracy"])
def test_the_worst_frame_lies_in_the_move_that_went_wrong(policy):
    poses = chain(performed("push_in", 41), performed("push_in", 41), performed("move_left", 41))
    fields = {"camera_path": "push_in, push_in, move_right"}
    found = (
        judge(policy, poses, **fields) if policy in POLICIES else measure(policy, poses, **fields)
    )
    assert 80 <= found.worst_frame <= 120
