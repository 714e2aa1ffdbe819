"""LPIPS (Zhang, Isola, Efros, Shechtman and Wang, 2018) on VGG-16, for inference only."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import attrs
import safetensors
import torch
from torch import Tensor
from torch.nn import functional

from worldatlas_core import Frame, SampleError

_BLOCKS = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
"""The convolutions of `features`. The output of each block is compared, and then pooled."""
_LEAST_SIDE = 2 ** (len(_BLOCKS) - 1)
_SHIFT, _SCALE = (-0.030, -0.088, -0.188), (0.458, 0.448, 0.450)
"""ImageNet's mean and deviation, for levels from -1 to 1."""
_EPSILON = 1e-10


@attrs.frozen(eq=False)
class Network:
    _blocks: list[list[tuple[Tensor, Tensor]]] = attrs.field(repr=False)
    _linear: tuple[Tensor, ...] = attrs.field(repr=False)
    _device: torch.device
    allow_tf32: bool

    @classmethod
    def read(cls, path: Path, linear_path: Path, device: torch.device, *, allow_tf32: bool) -> Self:
        """The classifier, which is nine tenths of the file, is not read."""
        with safetensors.safe_open(path, "pt") as file:

            def layer(index: int) -> tuple[Tensor, Tensor]:
                weight, bias = (
                    file.get_tensor(f"features.{index}.{n}") for n in ("weight", "bias")
                )
                weight = weight.to(device, torch.float32, memory_format=torch.channels_last)
                return weight, bias.to(device, torch.float32)

            blocks = [[layer(index) for index in block] for block in _BLOCKS]
        linear = torch.load(linear_path, device, weights_only=True)
        layers = tuple(
            linear[f"lin{depth}.model.1.weight"].flatten() for depth in range(len(blocks))
        )
        return cls(blocks, layers, device, allow_tf32)

    @torch.inference_mode()
    def distances(self, pairs: Iterator[tuple[Frame, Frame]]) -> Iterator[tuple[float, float]]:
        """For each true frame, its distance from the prediction's and from the first true frame."""
        first: list[Tensor] = []
        for frame, true in pairs:
            totals = torch.zeros(2, device=self._device)
            layers = zip(self._features(frame), self._features(true), self._linear, strict=True)
            for depth, (own, wanted, weights) in enumerate(layers):
                if depth == len(first):
                    first.append(wanted)
                totals[0] += (own.sub_(wanted).square_() @ weights).mean()
                totals[1] += (torch.sub(first[depth], wanted, out=own).square_() @ weights).mean()
            yield totals[0].item(), totals[1].item()

    def _features(self, frame: Frame) -> Iterator[Tensor]:
        """Each block's output as positions x channels, with vectors of unit length."""
        if min(frame.shape[:2]) < _LEAST_SIDE:
            raise SampleError(f"frames need at least {_LEAST_SIDE} px a side")
        shift, scale = torch.tensor([_SHIFT, _SCALE], device=self._device)
        pixels = (torch.tensor(frame, device=self._device) / 127.5 - 1 - shift) / scale
        x = pixels[None].permute(0, 3, 1, 2)  # The channels stay last in memory, which is faster.
        for block in self._blocks:
            for weight, bias in block:
                x = self._convolve(x, weight, bias).relu_()
            vectors = x.permute(0, 2, 3, 1).flatten(0, 2)
            if block is not self._blocks[-1]:
                x = functional.max_pool2d(x, 2)
            yield vectors.div_(torch.linalg.vector_norm(vectors, dim=1, keepdim=True) + _EPSILON)

    def _convolve(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """`conv2d` would take the choice of TF32 from the whole process's settings."""
        result: Tensor = torch.ops.aten._convolution(
            x,
            weight,
            bias,
            stride=[1, 1],
            padding=[1, 1],
            dilation=[1, 1],
            transposed=False,
            output_padding=[0, 0],
            groups=1,
            benchmark=False,
            deterministic=False,
            cudnn_enabled=True,
            allow_tf32=self.allow_tf32,
        )
        return result
