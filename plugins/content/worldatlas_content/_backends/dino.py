"""The backend of `subject_consistency`: DINOv2 (Oquab et al. 2023), or DINO as VBench runs it."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from worldatlas_core import Context, Frame, HubBackend, HubModel, VideoInfo

from .._evidence import CONSISTENCY, SubjectSimilarity
from .frames import at_rate

if TYPE_CHECKING:
    from torch import Tensor

_VBENCH = "vit"
"""The `model_type` of the first DINO."""
_DINOV2 = ("dinov2", "dinov2_with_registers")
_RATE = 8.0
"""Frames a second that DINOv2 compares. Few models make fewer, so their own rate does not count."""
_SIDE = 224
"""Pixels: VBench's shorter side, and the side of a square with the area that DINOv2 is shown."""
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BATCH = 4


@attrs.frozen
class Dino(HubBackend[SubjectSimilarity]):
    """Compares frames by their class token. A ViT checkpoint is run exactly as VBench runs DINO."""

    name = "dino"
    metric = CONSISTENCY
    memory_gb = 1.2
    model = HubModel(
        "facebook/dinov2-base",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    )

    def import_torch(self) -> Any:
        import torch

        return torch

    def read_network(self, device: str) -> Any:
        from transformers import AutoConfig, AutoModel

        found = self.read_part(AutoConfig).model_type
        if found in _DINOV2:
            return self.pretrained(AutoModel, device)
        if found != _VBENCH:
            raise self.unfit(f"its type is {found}, not dinov2 or {_VBENCH}")
        # DINO's own code, which VBench runs, differs from the library's ViT in these two things.
        model = self.pretrained(AutoModel, device, add_pooling_layer=False, layer_norm_eps=1e-6)
        model.embeddings.interpolate_pos_encoding = functools.partial(
            _dino_positions, model.embeddings.position_embeddings, model.config.patch_size
        )
        return model

    def measure(self, frames: Iterator[Frame], context: Context) -> SubjectSimilarity:
        features = self._features(frames, VideoInfo(0, 0, 0, 0, context.fps).rate)
        first = previous = next(features)[1]
        evidence = SubjectSimilarity([], [], [], details={"network": self.network_name})
        for index, feature in features:
            evidence.frames.append(index)
            evidence.to_first.append(float(feature @ first))
            evidence.to_previous.append(float(feature @ previous))
            previous = feature
        return evidence

    def _features(self, frames: Iterator[Frame], fps: float) -> Iterator[tuple[int, "Tensor"]]:
        """Each compared frame's place, and its class token at unit length."""
        import torch

        model = self.network
        if model.config.model_type == _VBENCH:
            images = ((index, _as_vbench(frame)) for index, frame in enumerate(frames))
            options = {"interpolate_pos_encoding": True}
        else:
            patch, options = model.config.patch_size, {}
            images = ((i, _whole(frame, patch)) for i, frame in at_rate(frames, fps / _RATE))
        mean, deviation = torch.tensor([_MEAN, _DEVIATION], dtype=torch.float32)[..., None, None]
        while batch := dict(itertools.islice(images, _BATCH)):
            pixels = (torch.stack(list(batch.values())) / 255 - mean) / deviation
            with torch.inference_mode():
                tokens = model(pixels.to(model.device), **options).last_hidden_state[:, 0]
            unit = torch.nn.functional.normalize(tokens.cpu().double(), dim=-1)
            yield from zip(batch, unit, strict=True)


def _whole(frame: Frame, patch: int) -> "Tensor":
    """The whole picture in whole patches, antialiased so that the video's size does not count."""
    import torch
    from PIL import Image

    height, width = frame.shape[:2]
    scale = _SIDE / math.sqrt(height * width) / patch
    across, down = (patch * max(1, round(side * scale)) for side in (width, height))
    image = Image.fromarray(frame).resize((across, down), Image.Resampling.BICUBIC)
    return torch.from_numpy(np.array(image, np.float32)).permute(2, 0, 1)


def _as_vbench(frame: Frame) -> "Tensor":
    """Bilinear, without antialiasing, rounding or a crop."""
    import torch

    size = [int(_SIDE * side / min(frame.shape[:2])) for side in frame.shape[:2]]
    levels = torch.from_numpy(frame.astype(np.float32)).permute(2, 0, 1)
    resized: Tensor = torch.nn.functional.interpolate(levels[None], size, mode="bilinear")
    return resized[0]


def _dino_positions(table: "Tensor", patch: int, _: "Tensor", height: int, width: int) -> "Tensor":
    """DINO stretches its table of positions a tenth of a patch further than the picture."""
    import torch

    side = math.isqrt(table.shape[1] - 1)
    if height == width and height // patch == side:
        return table
    grid = table[:, 1:].reshape(1, side, side, -1).permute(0, 3, 1, 2)
    factors = [(length // patch + 0.1) / side for length in (height, width)]
    grid = torch.nn.functional.interpolate(grid, scale_factor=factors, mode="bicubic")
    return torch.cat([table[:, :1], grid.flatten(2).transpose(1, 2)], dim=1)
