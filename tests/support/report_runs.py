"""Runs with real clips behind them, for tests of the report."""

import html
import re

import cv2
import numpy as np
from stored_runs import EMBEDDED, aepe, rows, trajan, video, write_run

from worldatlas_core.testing import render_clip, write_video

FRAMES = 6
CREEPING = 0.0003
"""An amount of motion, as a share of the diagonal a frame."""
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


def motion_run(folder, scores, motion=0.01, **fields):
    """A run of TRAJAN scores. `motion` is that of all its videos, or of each."""
    results = []
    for score, amount in zip(scores, np.broadcast_to(motion, len(scores)).tolist(), strict=True):
        details = {"motion": amount, "warnings": ["barely_moves"] * (amount < CREEPING * 1.1)}
        results.append(trajan(float(score), details=details, **fields))
    return write_run(folder, rows(results, video=video()))


def words(markup):
    """What a reader sees of a page's source."""
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def model_pages(index):
    return sorted((index.parent / "models").iterdir())
