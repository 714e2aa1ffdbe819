"""The `dinov2` backend: views described by DINOv2-small (Oquab et al. 2023)."""

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Context, Frame, HubBackend, HubModel, require

from .._evidence import REVISIT, Appearance, Array

_PATCH = 14
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_PATCHES = 144
"""About how many a view is cut into: 16 by 9 for a wide frame."""


@attrs.frozen
class Dinov2(HubBackend[Appearance]):
    """Describes views by the features that DINOv2-small gives to their patches."""

    name = "dinov2"
    metric = REVISIT
    version = "3"
    memory_gb = 1.2
    model = HubModel(
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        files=["model.safetensors"],
        sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    )

    def import_torch(self) -> Any:
        require("torch", "transformers", package="worldatlas-memory", extra="dinov2")
        import torch

        return torch

    def read_network(self, device: str) -> Any:
        from transformers import Dinov2Config, Dinov2Model

        # The thresholds suit this network alone, so a folder's own config.json has no say.
        small = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
        return self.pretrained(Dinov2Model, device, config=small)

    def measure(self, frames: Iterator[Frame], context: Context) -> Appearance:
        from .description import describe

        return describe(frames, self.embed)

    def embed(self, frame: Frame) -> Array:
        """Rows x columns x channels for the whole frame, each vector scaled to fill a byte."""
        import torch

        from .._images import resized

        height, width = frame.shape[:2]
        scale = math.sqrt(_PATCHES / (height * width))
        rows, columns = (max(2, round(side * scale)) for side in (height, width))
        image = (resized(frame, columns * _PATCH, rows * _PATCH) / 255 - _MEAN) / _DEVIATION
        pixels = torch.tensor(image, dtype=torch.float32, device=self.network.device)
        with torch.inference_mode():
            states = self.network(pixels.permute(2, 0, 1)[None]).last_hidden_state
        tokens = states[0, 1:].reshape(rows, columns, -1).cpu().numpy()
        return np.asarray(np.rint(127 * tokens / np.abs(tokens).max(-1, keepdims=True)), np.int8)
