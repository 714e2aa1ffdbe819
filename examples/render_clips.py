"""Render the videos in examples/: three clips for the demo, and two models for the tutorial."""

from pathlib import Path

import cv2
import numpy as np

from worldatlas_core.testing import render_clip, write_video

HERE = Path(__file__).parent

for kind in ("clean", "corrupted", "frozen"):
    write_video(HERE / "clips" / f"{kind}.mp4", render_clip(kind, 32, 384, 256), crf=23)

for seed in range(1, 7):
    clip, random = render_clip(frames=20, seed=seed), np.random.default_rng(seed)
    height, width = clip.shape[1:3]
    y, x = np.indices((height, width), np.float32)
    # `base` moves as asked and wobbles a little. `tuned` holds its first frame and creeps.
    wobbles = (
        cv2.resize(random.normal(0, 0.05 * (3 + seed), (6, 8)), (width, height)) for _ in clip
    )
    base = (
        cv2.remap(
            frame, x, y + wobble.astype(np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
        )
        for frame, wobble in zip(clip, wobbles, strict=True)
    )
    zooms = (
        cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1.0008**n) for n in range(len(clip))
    )
    tuned = (cv2.warpAffine(clip[0], zoom, (width, height)) for zoom in zooms)
    write_video(HERE / "models" / "base" / f"street_{seed}.mp4", base, crf=23)
    write_video(HERE / "models" / "tuned" / f"street_{seed}.mp4", tuned, crf=23)
