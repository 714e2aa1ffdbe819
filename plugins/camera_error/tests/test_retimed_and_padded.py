"""Poses, actions and intrinsics stay with their frames when the reader retimes or trims them."""

import attrs
import numpy as np
import pytest
from PIL import Image

import worldatlas_core as wa
from worldatlas_camera_error._intrinsics import Intrinsics
from worldatlas_camera_error._requests.moves import CameraRequest

HOLDS = (1, 1, 1, 6, 1, 1, 1, 1)


@pytest.mark.parametrize("per_stored_frame", ["gt_poses", "poses", "both"])
def test_a_pose_for_each_stored_frame_or_for_each_shown_one(tmp_path, per_stored_frame):
    first, *rest = (Image.new("RGB", (16, 16), (20 * n,) * 3) for n in range(len(HOLDS)))
    durations = [100 * hold for hold in HOLDS]
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=durations)
    poses = np.tile(np.eye(4), (len(HOLDS), 1, 1))
    poses[:, :3, 3] = [(n, n * n / 9, np.sin(n)) for n in range(len(HOLDS))]
    fields = {}
    for name in ("gt_poses", "poses"):
        own = poses if per_stored_frame in (name, "both") else np.repeat(poses, HOLDS, axis=0)
        np.save(fields.setdefault(name, tmp_path / f"{name}.npy"), own)
    sample = wa.Sample("a", tmp_path / "a.gif", fields=fields)
    (row,) = wa.score(sample, metrics="ate", settings={"camera_error.backend": "file"}).rows
    assert (row.video.frame_count, row.metrics["ate"].raw) == (13, pytest.approx(0, abs=1e-6))


def test_actions_for_each_stored_frame():
    request = CameraRequest._of(["push_in", "pan_left"], [4, 4], "actions", None)
    video = wa.VideoInfo(16, 16, 13, 13, 10, holds=HOLDS)
    assert request.within(video).durations == (9, 4)


@pytest.mark.parametrize(
    "given",
    [
        Intrinsics((90, 90, 48, 32), None),
        Intrinsics((90, 90, 48, 82), None),
        Intrinsics((180, 180, 96, 64), "192x128"),
        Intrinsics((180, 180, 96, 164), "192x328"),
    ],
)
def test_intrinsics_are_for_the_picture_or_for_the_padded_file(given):
    assert attrs.evolve(given, bars=(0, 50, 0, 50)).at(96, 64) == [90, 90, 48, 32]
