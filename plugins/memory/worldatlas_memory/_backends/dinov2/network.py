"""DINOv2-small (Oquab et al. 2023), a vision transformer, for inference only.

Tensors go by their names in facebook/dinov2-small. T is tokens, and C is 384 channels.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import attrs
import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from worldatlas_core import Frame

from ..._evidence import Array
from ..._images import resized

_PATCH, _WIDTH, _HEADS, _LAYERS, _TRAINED_SIDE = 14, 384, 6, 12, 37
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_PATCHES = 144
"""About how many a view is cut into: 16 by 9 for a wide frame."""


@attrs.frozen(eq=False)
class Network:
    _weights: Mapping[str, Tensor] = attrs.field(repr=False)
    _device: torch.device

    @classmethod
    def read(cls, path: Path, device: torch.device) -> Self:
        """Raise `ValueError` for the weights of another model."""
        stored = safetensors.torch.load_file(path)
        network = cls({name: value.float().to(device) for name, value in stored.items()}, device)
        try:
            network.tokens(np.zeros((_PATCH, _PATCH, 3), np.uint8))
        except KeyError as error:
            raise ValueError(f"it lacks {error}") from None
        except RuntimeError as error:
            raise ValueError(str(error).partition("\n")[0]) from error
        return network

    def embed(self, frame: Frame) -> Array:
        """Rows x columns x C for the whole frame, each vector scaled to fill a signed byte."""
        height, width = frame.shape[:2]
        scale = math.sqrt(_PATCHES / (height * width))
        rows, columns = (max(2, round(side * scale)) for side in (height, width))
        tokens = self.tokens(resized(frame, columns * _PATCH, rows * _PATCH))
        return np.asarray(np.rint(127 * tokens / np.abs(tokens).max(-1, keepdims=True)), np.int8)

    @torch.inference_mode()
    def tokens(self, image: Frame) -> Array:
        """The last layer's patch tokens, for an image that is a whole number of patches."""
        rows, columns = (side // _PATCH for side in image.shape[:2])
        pixels = torch.tensor((image / 255 - _MEAN) / _DEVIATION, dtype=torch.float32)
        patches = pixels.to(self._device).view(rows, _PATCH, columns, _PATCH, 3)
        patches = patches.permute(0, 2, 4, 1, 3).reshape(rows * columns, -1)
        x = self._linear(patches, "embeddings.patch_embeddings.projection")
        x = torch.cat([self._weights["embeddings.cls_token"][0], x])  # T x C
        x = x + self._positions(rows, columns)
        for layer in range(_LAYERS):
            x = self._block(x, f"encoder.layer.{layer}")
        return self._norm(x, "layernorm")[1:].view(rows, columns, _WIDTH).cpu().numpy()

    def _positions(self, rows: int, columns: int) -> Tensor:
        table = self._weights["embeddings.position_embeddings"][0]
        grid = table[1:].T.reshape(1, _WIDTH, _TRAINED_SIDE, _TRAINED_SIDE)
        grid = functional.interpolate(grid, (rows, columns), mode="bicubic")
        return torch.cat([table[:1], grid.reshape(_WIDTH, -1).T])

    def _block(self, x: Tensor, name: str) -> Tensor:
        normed = self._norm(x, f"{name}.norm1")
        query, key, value = (
            self._linear(normed, f"{name}.attention.attention.{part}")
            .view(1, len(x), _HEADS, -1)
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        mixed = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
        mixed = self._linear(mixed.reshape(x.shape), f"{name}.attention.output.dense")
        x = x + mixed * self._weights[f"{name}.layer_scale1.lambda1"]
        hidden = functional.gelu(self._linear(self._norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        change = self._linear(hidden, f"{name}.mlp.fc2")
        return x + change * self._weights[f"{name}.layer_scale2.lambda1"]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.linear(x, weight.flatten(1), bias)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(x, (_WIDTH,), weight, bias, eps=1e-6)
