"""Clips whose flow, or whose result under the reference code, is known."""

import json
from pathlib import Path

import cv2
import numpy as np

CONFORMANCE = Path(__file__).resolve().parent.parent / "conformance"
CASES = json.loads((CONFORMANCE / "cases.json").read_text(encoding="utf-8"))
CLIPS = {Path(case["frames"]).name: case for case in CASES["clips"]}
(SALT,) = {case["salt"] for case in CLIPS.values()}


def case_frames(case):
    files = sorted((CONFORMANCE / case["frames"]).glob("*.png"))
    return [cv2.cvtColor(cv2.imread(str(file)), cv2.COLOR_BGR2RGB) for file in files]


def sliding_clip(right=4, down=0, frames=4, width=320, height=256, seed=0):
    """A texture that moves by whole pixels, `right` and `down`, in each frame."""
    noise = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    texture = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.stack([np.roll(texture, (n * down, n * right), (0, 1)) for n in range(frames)])
