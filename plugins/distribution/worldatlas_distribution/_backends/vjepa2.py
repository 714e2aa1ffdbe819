"""The `vjepa2` backend: V-JEPA 2's tokens (Assran et al. 2025), pooled so that order shows."""

import contextlib
import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Context, Features, Frame, HubBackend, HubModel, Readiness, SampleError

from .._evidence import VIDEO_MMD
from .speed import operations_a_second

FRAMES = 16
_USUAL_FPS = 16
"""Of a clip that does not say, as in the core."""
_PATCH, _TUBELET, _WIDTH, _LAYERS = 16, 2, 1024, 24
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_ORDER_WEIGHT = 3.0
"""Of roughness against the mean. Less hardly sees shuffled frames, and more hardly sees noise."""


@attrs.frozen
class Vjepa2(HubBackend[Features]):
    """Reads 16 frames, spread evenly over the start of the video, in its central square."""

    name = "vjepa2"
    metric = VIDEO_MMD
    memory_gb = 1.0
    model = HubModel(
        "facebook/vjepa2-vitl-fpc64-256",
        "b3c1679b7c34d3255ef3547f27c7b226aefab26f",
        sha256="25466aef85727d16546c6cf8c99f12fcfad9cbca8225d45f23685e2e025b786b",
    )

    size: int = attrs.field(default=160)
    """Pixels a side. The 256 that it was trained at take three times as long."""
    seconds: float = attrs.field(default=4.0, validator=attrs.validators.gt(0))
    """The most that the frames span, so that long real videos are not sampled more sparsely."""

    @size.validator
    def _holds_whole_patches(self, _: object, size: int) -> None:
        if size < _PATCH or size % _PATCH:
            raise ValueError(f"it must be a multiple of {_PATCH}")

    def import_torch(self) -> Any:
        import torch

        return torch

    def check(self) -> Readiness:
        if (ready := super().check()).device != "cpu":
            return ready
        width, layers = _WIDTH, _LAYERS
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # Loading says why.
            config = json.loads(Path(self.checkpoint, "config.json").read_bytes())  # type: ignore[arg-type]
            width, layers = int(config["hidden_size"]), int(config["num_hidden_layers"])
        tokens = FRAMES // _TUBELET * (self.size // _PATCH) ** 2
        operations = layers * tokens * (24 * width**2 + 4 * tokens * width)
        return Readiness(seconds=operations / operations_a_second())

    def read_network(self, device: str) -> Any:
        from transformers import VJEPA2Model

        # Its rotary positions take the width of a row of patches from `crop_size`.
        return self.pretrained(VJEPA2Model, device, crop_size=self.size).encoder

    def measure(self, frames: Iterator[Frame], context: Context) -> Features:
        torch = self.import_torch()
        clip = (self._clip(frames, context.fps or _USUAL_FPS) / 255 - _MEAN) / _DEVIATION
        pixels = torch.tensor(clip, dtype=torch.float32, device=self.device).permute(0, 3, 1, 2)
        with torch.inference_mode():
            tokens = self.network(pixels[None]).last_hidden_state[0].cpu().numpy()
        steps = FRAMES // self.network.config.tubelet_size
        return Features(pooled(tokens.astype(float).reshape(steps, -1, tokens.shape[-1])))

    def _clip(self, frames: Iterator[Frame], fps: float) -> NDArray[np.uint8]:
        start = itertools.islice(frames, max(FRAMES, round(self.seconds * fps)))
        squares = [_square(frame, self.size) for frame in start]
        if (count := len(squares)) < FRAMES:
            raise SampleError(f"the video has {count} frames, and {VIDEO_MMD} needs {FRAMES}")
        return np.stack([squares[round(place)] for place in np.linspace(0, count - 1, FRAMES)])


def _square(frame: Frame, size: int) -> Frame:
    import cv2

    side = min(frame.shape[:2])
    top, left = ((length - side) // 2 for length in frame.shape[:2])
    method = cv2.INTER_AREA if side > size else cv2.INTER_LINEAR
    middle = frame[top : top + side, left : left + side]
    return np.asarray(cv2.resize(middle, (size, size), interpolation=method), np.uint8)


def pooled(tokens: NDArray[np.float64]) -> NDArray[np.float32]:
    """From time x patches x channels, the direction of the mean and each channel's roughness.

    Roughness is von Neumann's ratio: the mean squared step in time, over the variance in time.
    It is low for steady change, and rises when the same frames come in another order.
    """
    mean, tiny = tokens.mean(axis=(0, 1)), np.finfo(np.float32).eps
    steps = np.square(np.diff(tokens, axis=0)).mean(axis=(0, 1))
    roughness = steps / (tokens.var(axis=0).mean(axis=0) + tiny)
    weight = _ORDER_WEIGHT / math.sqrt(len(mean))
    return np.concatenate([mean / (np.linalg.norm(mean) + tiny), weight * roughness], dtype="f4")
