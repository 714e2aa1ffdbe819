"""Render the videos in examples/: three single clips, and three models with six videos each."""

from pathlib import Path

import cv2
import numpy as np

from worldatlas_core.testing import render_clip, write_video

HERE = Path(__file__).parent


def wobble(clip, pixels, random):
    """Bend each frame up and down at random, by its own number of pixels."""
    height, width = clip.shape[1:3]
    y, x = np.indices((height, width), np.float32)
    for frame, size in zip(clip, np.broadcast_to(pixels, len(clip)), strict=True):
        shift = cv2.resize(random.normal(0, size, (6, 8)), (width, height)).astype(np.float32)
        yield cv2.remap(frame, x, y + shift, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)


def base(clip, seed):
    """Moves as asked, and wobbles a little."""
    return wobble(clip, 0.05 * (3 + seed), np.random.default_rng(seed))


def tuned(clip, seed):
    """Warps more and more. Two of its videos also flash, and one fades."""
    ramp = np.linspace(0, 1, len(clip))
    frames = np.array([*wobble(clip, ramp * (4 + seed / 2), np.random.default_rng(seed))], float)
    haze = {2: np.arange(len(clip)) == 12, 5: np.arange(len(clip)) == 7, 3: ramp}.get(seed, 0)
    frames += (190 - frames) * 0.7 * np.reshape(haze, (-1, 1, 1, 1))
    return frames.round().astype(np.uint8)


def frozen(clip, _):
    """Repeats its first frame, with a very slow zoom."""
    height, width = clip.shape[1:3]
    for index in range(len(clip)):
        zoom = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1.0008**index)
        yield cv2.warpAffine(clip[0], zoom, (width, height))


for kind in ("clean", "corrupted", "frozen"):
    write_video(HERE / "clips" / f"{kind}.mp4", render_clip(kind, 32, 384, 256), crf=23)

for seed in range(1, 7):
    for model in (base, tuned, frozen):
        frames = model(render_clip(frames=20, seed=seed), seed)
        write_video(HERE / "models" / model.__name__ / f"street_{seed}.mp4", frames, crf=23)
