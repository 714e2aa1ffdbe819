"""Time the six errors of papers and `action_accuracy` on cached poses, beside `camera_error`.

Each clip has 81 poses in a file, so no estimator runs. The times include reading both pose files
and writing the row.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from worldatlas_core import Sample, score

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plugins/camera_error/tests/support"))

CLIPS, POSES = 100, 81
MOVES = ["push_in", "pan_left", "move_right"]
SEVEN = ["rot_err", "trans_err", "cam_mc", "ate", "rpe_rotation", "rpe_translation"]
SEVEN += ["action_accuracy"]


def samples(folder):
    from camera_paths import jittered
    from rendered_scenes import camera_path

    truth = camera_path(MOVES, POSES)
    np.save(folder / "true.npy", truth)
    for index in range(CLIPS):
        np.save(folder / f"{index}.npy", jittered(truth, 0.002, 0.1, index))
        fields = {"poses": folder / f"{index}.npy", "gt_poses": folder / "true.npy"}
        yield Sample(f"clip{index}", fields={**fields, "camera_path": MOVES})


def milliseconds(clips, metrics, folder):
    """Without workers, since `process_time` counts only this process."""
    settings = {"camera_error.backend": "file"}
    start = time.process_time()
    run = score(clips, metrics=metrics, settings=settings, out=folder / "run", overwrite=True)
    spent = time.process_time() - start
    assert all(result.measured for row in run.rows for result in row.metrics.values())
    return 1000 * spent / len(clips)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["WORLDATLAS_CACHE_DIR"] = str(folder / "cache")
        clips = list(samples(folder))
        one, seven = (
            min(milliseconds(clips, metrics, folder) for _ in range(3))
            for metrics in (["camera_error"], SEVEN)
        )
    print(f"camera_error alone: {one:.1f} ms of CPU a clip")
    print(f"all seven:          {seven:.1f} ms of CPU a clip, {seven / one:.1f}x as long")


if __name__ == "__main__":
    main()
