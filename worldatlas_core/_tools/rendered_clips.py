"""Renders a small street from a camera that moves to the right."""

from typing import Literal, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

_Image: TypeAlias = NDArray[np.float32]

# Each row of houses: its speed in frame widths per frame, the height of its roofs and of its
# feet in frame heights, and its colour. Nearer rows move faster, which gives parallax.
_ROWS = (
    (0.004, 0.12, 0.62, (150, 165, 190)),
    (0.007, 0.38, 0.80, (200, 150, 110)),
    (0.011, 0.66, 1.00, (110, 150, 100)),
)
_SKY_SPEED = 0.002
_WARP = 0.012
"""How far a corrupted frame is bent, in frame widths."""


def render_clip(
    kind: Literal["clean", "corrupted", "frozen"] = "clean",
    frames: int = 16,
    width: int = 256,
    height: int = 192,
    *,
    seed: int = 0,
) -> NDArray[np.uint8]:
    """Return time x height x width x RGB. `seed` chooses the street.

    The camera of a `clean` clip follows the request `move_right`. A `corrupted` clip is the same
    with each frame bent at random, and a `frozen` one repeats the first frame.
    """
    if kind not in ("clean", "corrupted", "frozen"):
        raise ValueError(f"kind must be clean, corrupted or frozen, not {kind!r}")
    random = np.random.default_rng(seed)
    strip = round(width * (1 + _ROWS[-1][0] * frames)) + 2
    sky = np.full((height, strip, 4), (175, 205, 235, 1), np.float32)
    sky[..., :3] += _grain(random, height, strip)
    layers = [(_SKY_SPEED, sky)]
    layers += [(row[0], _houses(random, height, strip, *row[1:])) for row in _ROWS]
    clip = np.empty((frames, height, width, 3), np.uint8)
    for index in range(frames):
        time = 0 if kind == "frozen" else index
        picture = np.zeros((height, width, 3), np.float32)
        for speed, layer in layers:
            shift = np.array([[1, 0, -speed * width * time], [0, 1, 0]], np.float32)
            view = cv2.warpAffine(layer, shift, (width, height), borderMode=cv2.BORDER_REFLECT)
            picture = picture * (1 - view[..., 3:]) + view[..., :3]
        clip[index] = np.clip(picture, 0, 255).round()
        if kind == "corrupted":
            clip[index] = bend(clip[index], _WARP * width, random)
    return clip


def bend(frame: NDArray[np.uint8], pixels: float, random: np.random.Generator) -> NDArray[np.uint8]:
    """Displace a frame by a smooth random field whose components have this standard deviation."""
    height, width = frame.shape[:2]
    coarse = random.normal(0, pixels, (9, 12, 2)).astype(np.float32)
    field = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    bent = cv2.remap(
        frame, x + field[..., 0], y + field[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
    )
    return np.asarray(bent, np.uint8)


def _grain(random: np.random.Generator, height: int, width: int) -> _Image:
    """Texture at several scales, so that every patch can be tracked."""
    grain = np.zeros((height, width), np.float32)
    for size, strength in ((3, 7), (8, 9), (24, 9)):
        coarse = random.normal(0, strength, (height // size + 2, width // size + 2))
        grain += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return grain[..., None]


def _houses(
    random: np.random.Generator,
    height: int,
    width: int,
    roof: float,
    foot: float,
    colour: tuple[int, int, int],
) -> _Image:
    """A row of houses as RGB multiplied by alpha, then alpha."""
    layer = np.zeros((height, width, 4), np.float32)
    pane, left = max(2, height // 36), 0
    while left < width:
        right = left + max(4, round(height * random.uniform(0.14, 0.3)))
        top = round(height * random.uniform(roof, roof + 0.16))
        layer[top:, left:right] = (*(np.array(colour) + random.normal(0, 16, 3)), 1)
        for y in range(top + pane, round(height * foot) - pane, 3 * pane):
            for x in range(left + pane, right - 2 * pane, 2 * pane + 1):
                lit = random.random() < 0.35
                layer[y : y + 2 * pane, x : x + pane, :3] = (245, 225, 160) if lit else (55, 65, 85)
        left = right
    layer[..., :3] += _grain(random, height, width) * layer[..., 3:]
    return np.asarray(cv2.GaussianBlur(layer, (0, 0), 0.6), np.float32)
