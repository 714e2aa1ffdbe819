"""Runs the `geometric` backend as a job does, and returns the poses with the result."""

import tempfile
from pathlib import Path

import numpy as np

import worldatlas_core
from worldatlas_core import Sample


def estimated(video, tokens=("fixed",), policy="strict", **fields):
    """The `Result` for frames or a file, and the recovered poses, or None if there are none."""
    source = {"path": video} if isinstance(video, Path) else {"frames": np.asarray(video)}
    sample = Sample("clip", fields={"camera_path": list(tokens), **fields}, **source)
    settings = {"run.cache": False, "camera_error.policy": policy}
    with tempfile.TemporaryDirectory() as folder:
        run = worldatlas_core.score(sample, metrics="camera_error", settings=settings, out=folder)
        result = run.rows[0].metrics["camera_error"]
        poses = np.load(Path(folder, result.details["poses_file"])) if result.measured else None
    return result, poses


def flagged(result):
    """The frames that a result calls unreliable."""
    runs = result.details["unreliable_frames"]
    return {frame for first, last in runs for frame in range(first, last + 1)}


def drift(poses):
    """The furthest that the camera gets from where it began."""
    return np.linalg.norm(poses[:, :3, 3] - poses[0, :3, 3], axis=1).max()
