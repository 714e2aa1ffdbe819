"""Show how the time and memory of `revisit` and `drift` grow with a video's length.

The video is a rendered room of 832x480, in which the camera pans by 110 degrees and back, over and
over. Each length is scored in a fresh process, with the embedded backends and the poses included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from worldatlas_core.testing import write_video

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plugins/camera_error/tests/support"))

SIZE, FPS, SWEEP = (832, 480), 16, 62


def cost(video):
    """CPU seconds and peak megabytes of one job."""
    command = ["score", video, "--metrics", "revisit,drift", "--set", "run.cache=false"]
    job = subprocess.Popen(
        [sys.executable, "-m", "worldatlas_core", *command, "--out", video.with_suffix("")],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(job.pid, 0)
    assert status == 0, "the job failed"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lengths", nargs="*", type=int, default=[375, 750, 1500])
    lengths = parser.parse_args().lengths
    from rendered_scenes import camera_path, render

    sweep, _ = render(camera_path(["pan_right"], SWEEP + 1, degrees=110), size=SIZE)
    first = None
    with tempfile.TemporaryDirectory() as folder:
        for count in lengths:
            order = np.abs((np.arange(count) + SWEEP) % (2 * SWEEP) - SWEEP)
            frames = (sweep[index] for index in order)
            video = write_video(Path(folder, f"{count}.mp4"), frames, FPS, crf=23)
            seconds, peak = cost(video)
            first = first or seconds / count
            print(
                f"{count:5} frames: {seconds:6.1f} CPU s, {peak:4.0f} MB at most;"
                f" a frame takes {seconds / count / first:.2f}x as long as in the first"
            )


if __name__ == "__main__":
    main()
