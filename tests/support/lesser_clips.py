"""Copies of a clip that do less than it does. No strict score may reward them."""

from itertools import islice

import av
import cv2
import numpy as np

from worldatlas_core._tools.rendered_clips import bend


def read_frames(path, count=None):
    with av.open(str(path)) as container:
        frames = islice(container.decode(video=0), count)
        return np.stack([frame.to_ndarray(format="rgb24") for frame in frames])


def creeping(clip):
    size = clip.shape[2:0:-1]
    centre = np.divide(size, 2)
    zooms = (cv2.getRotationMatrix2D(centre, 0, 1 + 0.0008 * n) for n in range(len(clip)))
    return [cv2.warpAffine(clip[0], zoom, size) for zoom in zooms]


def grainy_still(clip):
    return (clip[0] + np.random.default_rng(0).normal(0, 8, clip.shape)).clip(0, 255).astype("u1")


def strongly_warped(clip):
    random = np.random.default_rng(0)
    return [bend(frame, 0.01 * frame.shape[1], random) for frame in clip]


STILL = {
    "frozen": lambda clip: [clip[0]] * len(clip),
    "creeping": creeping,
    "flat": lambda clip: np.full_like(clip, 90),
    "grain": grainy_still,
}
LESS = {
    "doubled": lambda clip: clip.repeat(2, axis=0),
    "half size": lambda clip: [cv2.resize(f, None, None, 0.5, 0.5, cv2.INTER_AREA) for f in clip],
    "blurred": lambda clip: [cv2.GaussianBlur(f, (0, 0), 0.005 * f.shape[1]) for f in clip],
    "half frozen": lambda clip: clip[np.minimum(np.arange(len(clip)), len(clip) // 2)],
}


def assert_doing_less_earns_nothing(strict, clip):
    """`strict` scores frames, and returns the result."""
    score = strict(clip).normalized
    gains = {name: strict(change(clip)).normalized - score for name, change in LESS.items()}
    assert max(gains.values()) <= 0.05, gains


def assert_the_whole_table(strict, clip):
    score = strict(clip).normalized
    assert score >= 0.7, score
    warped = strict(strongly_warped(clip)).normalized
    assert warped <= score - 0.15, (warped, score)
    assert_doing_less_earns_nothing(strict, clip)
    stills = {name: strict(change(clip)).normalized for name, change in STILL.items()}
    assert max(stills.values()) <= 0.2, stills
