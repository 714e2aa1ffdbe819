"""Clips whose motion is known, and ways to score them."""

import json

import cv2
import numpy as np
from trajan_stand_ins import DATA

import worldatlas_core

CASES = json.loads((DATA / "cases.json").read_text(encoding="utf-8"))


def conformance_clip():
    return np.stack([cv2.imread(str(file))[..., ::-1] for file in sorted(DATA.glob("clip/*.png"))])


def score_clip(frames, sample_id="clip", **settings):
    """The result of frames in memory, under the benchmark's policy and these settings."""
    sample = worldatlas_core.Sample(sample_id, frames=frames)
    run = worldatlas_core.score(
        sample, metrics=["trajan"], policies="benchmark", settings={"trajan": settings}
    )
    return run.rows[0].metrics["trajan"]


def warp(frames, share_of_width):
    """Bend each frame on its own: the knots of a 6 x 6 grid move by up to this much."""
    rng = np.random.default_rng(0)
    height, width = frames.shape[1:3]
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    warped = np.empty(frames.shape, np.uint8)
    for index, frame in enumerate(frames):
        knots = rng.uniform(-1, 1, (6, 6, 2)).astype(np.float32) * share_of_width * width
        field = cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
        warped[index] = cv2.remap(
            frame, pixels + field, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        )
    return warped


def texture(seed):
    noise = np.random.default_rng(seed).standard_normal((256, 256, 3), np.float32)
    blurred = cv2.GaussianBlur(noise, (0, 0), 2)
    return (128 + 50 * blurred / blurred.std()).clip(0, 255).astype(np.uint8)


def moving_disc(speed, radius=40, frame_count=24, background=None):
    """A textured disc that crosses a still background at `speed` pixels a frame."""
    background = texture(1) if background is None else np.full((256, 256, 3), background)
    disc = np.dstack([texture(2), cv2.circle(np.zeros((256, 256)), (60, 100), radius, 1, -1)])
    frames = []
    for index in range(frame_count):
        shift = np.array([[1, 0, speed * index], [0, 1, speed * index / 3]])
        moved = cv2.warpAffine(disc.astype(np.float32), shift, (256, 256))
        frames.append(moved[..., 3:] * moved[..., :3] + (1 - moved[..., 3:]) * background)
    return np.stack(frames).round().astype(np.uint8)
