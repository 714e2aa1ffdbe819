"""Runs with real clips behind them, for tests of the report."""

import cv2
from stored_runs import EMBEDDED, aepe, video, write_run

from worldatlas_core.testing import render_clip, write_video

FRAMES = 6
PROMPT = "A street of houses."


def street(seed):
    return render_clip(frames=FRAMES, width=256, height=192, seed=seed)


def save_image(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), frame[..., ::-1])
    return str(path)


def clip_run(folder, error, clip, image, **fields):
    """A run of one video, which is said to start from `image` and to have this AEPE."""
    row = {
        "sample_id": "street",
        "prediction_path": str(write_video(folder.with_suffix(".mp4"), clip)),
        "reference_path": save_image(folder.with_suffix(".png"), image),
        "prompt_target": PROMPT,
        "video": video(256, 192, frames=FRAMES),
        "metrics": aepe(error, details={"pair_errors": [error] * (FRAMES - 1)}, **EMBEDDED),
    }
    return write_run(folder, [row | fields])


def video_pages(index):
    return sorted((index.parent / "videos").iterdir())
