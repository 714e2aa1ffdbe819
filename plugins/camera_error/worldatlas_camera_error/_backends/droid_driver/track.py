"""Track a folder of frames: track.py FRAMES WEIGHTS RESULT.npy [FX FY CX CY]

DROID-SLAM's own interpreter runs this, so it imports nothing of ours and suits Python 3.8. It has
a folder to itself because a script's neighbours come first on the import path.
"""

from __future__ import annotations

import argparse
import importlib
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

AREA = 512 * 512
SETTINGS = {
    "buffer": 512,
    "beta": 0.3,
    "filter_thresh": 0.01,
    "warmup": 8,
    "keyframe_thresh": 4.0,
    "frontend_thresh": 16.0,
    "frontend_window": 25,
    "frontend_radius": 2,
    "frontend_nms": 1,
    "backend_thresh": 22.0,
    "backend_radius": 2,
    "backend_nms": 3,
    "motion_damping": 0.5,
    "upsample": True,
    "stereo": False,
    "disable_vis": True,
}


def stream(folder: Path, intrinsics: list[float]) -> Iterator[tuple[int, Any, Any]]:
    """Yield each frame's number, its 1 x BGR x H x W tensor, and the intrinsics at that size."""
    torch = importlib.import_module("torch")
    for number, path in enumerate(sorted(folder.iterdir())):
        image = cv2.imread(str(path))
        if image is None:
            raise OSError(f"cannot read {path}")
        height, width = image.shape[:2]
        factor = math.sqrt(AREA / (height * width))
        columns, rows = int(width * factor), int(height * factor)
        image = cv2.resize(image, (columns, rows))[: rows - rows % 8, : columns - columns % 8]
        # The benchmark's guess has fy = height, even though pixels are square.
        given = intrinsics or [width, height, width / 2, height / 2]
        scaled = np.multiply(given, [columns / width, rows / height] * 2).astype(np.float32)
        yield number, torch.as_tensor(image).permute(2, 0, 1)[None], torch.as_tensor(scaled)


def main(frames: str, weights: str, result: str, *lens: str) -> None:
    """Write N x 7 camera-to-world poses."""
    droid = importlib.import_module("droid")
    intrinsics = [float(value) for value in lens]
    tracker: Any = None
    for number, image, scaled in stream(Path(frames), intrinsics):
        if tracker is None:
            size = list(image.shape[2:])
            tracker = droid.Droid(argparse.Namespace(weights=weights, image_size=size, **SETTINGS))
        tracker.track(number, image, intrinsics=scaled)
    np.save(result, tracker.terminate(stream(Path(frames), intrinsics)))


if __name__ == "__main__":
    main(*sys.argv[1:])
