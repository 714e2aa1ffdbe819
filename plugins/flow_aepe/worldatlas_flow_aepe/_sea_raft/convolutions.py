"""Convolutions on N x C x H x W tensors that are stored with their channels last."""

from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

from .weights import Weights

Layer: TypeAlias = Callable[[Tensor], Tensor]

WINOGRAD_MIN_CHANNELS = 64
"""With fewer inputs or outputs, the transforms cost more than they save."""
BAND_VALUES = 2**21
"""The size of Winograd's working buffers: small enough to stay in a CPU's cache."""


def convolution(weights: Weights, kernel: Tensor, bias: Tensor, *, stride: int = 1) -> Layer:
    """The fastest form of a convolution that pads with zeros to keep the size."""
    outputs, inputs, size, _ = kernel.shape
    if (
        (weights.device.type, weights.dtype) == ("cpu", torch.float32)
        and (size, stride) == (3, 1)
        and min(inputs, outputs) >= WINOGRAD_MIN_CHANNELS
    ):
        return Winograd(kernel, bias)
    kernel = weights.place(kernel).contiguous(memory_format=torch.channels_last)
    bias = weights.place(bias)
    return lambda x: functional.conv2d(
        x, kernel, bias, stride, padding=size // 2, groups=x.shape[1] // inputs
    )


def _transforms() -> tuple[Tensor, Tensor, Tensor]:
    """The transforms of a tile's 36 inputs, a kernel's 9 weights, and back to 16 outputs.

    Interpolating at 1/2 and -2 rounds less than at the usual 2 and -2.
    """
    points = torch.tensor([0, 1, -1, 0.5, -2], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = torch.eye(terms, dtype=torch.float64)[-1:]
        return torch.cat([torch.linalg.vander(points, N=terms), at_infinity])

    tile = torch.linalg.inv(evaluation(6)).T.contiguous()
    kernel, output = evaluation(3), evaluation(4).T.contiguous()
    return tile.kron(tile).float(), kernel.kron(kernel), output.kron(output).float()


_TILE, _KERNEL, _OUTPUT = _transforms()


class Winograd:
    """A 3x3 convolution as F(4x4, 3x3) of Lavin and Gray (2016): a quarter of the products.

    cuDNN can choose this method by itself on a GPU. On a CPU, torch does not.
    """

    def __init__(self, kernel: Tensor, bias: Tensor) -> None:
        outputs, inputs = kernel.shape[:2]
        taps = kernel.permute(2, 3, 1, 0).reshape(9, -1)
        self._kernel = (_KERNEL @ taps).float().view(36, inputs, outputs)
        self._bias = bias.float()

    def __call__(self, x: Tensor) -> Tensor:
        count, inputs, height, width = x.shape
        outputs = len(self._bias)
        padding = (0, 0, 1, 1 + -width % 4, 1, 1 + -height % 4)
        tiles = functional.pad(x.permute(0, 2, 3, 1), padding).unfold(1, 6, 4).unfold(2, 6, 4)
        rows, columns = tiles.shape[1:3]
        result = x.new_empty(count, rows, 4, columns, 4, outputs)

        row_values = 36 * count * columns * max(inputs, outputs)
        band_count = min(rows, -(-rows * row_values // BAND_VALUES))
        # Two buffers take turns, since fresh memory for each step costs as much as the step.
        ping, pong = x.new_empty(2, -(-rows // band_count) * row_values)
        for band, target in zip(
            tiles.tensor_split(band_count, 1), result.tensor_split(band_count, 1), strict=True
        ):
            grid = band.shape[:3]
            size = grid.numel()
            y = _view(ping, 6, 6, *grid, inputs).copy_(band.permute(4, 5, 0, 1, 2, 3))
            y = torch.mm(_TILE, y.view(36, -1), out=_view(pong, 36, size * inputs))
            y = torch.bmm(y.view(36, size, -1), self._kernel, out=_view(ping, 36, size, outputs))
            y = torch.mm(_OUTPUT, y.view(36, -1), out=_view(pong, 16, size * outputs))
            torch.add(y.view(4, 4, *grid, -1).permute(2, 3, 0, 4, 1, 5), self._bias, out=target)
        return result.view(count, 4 * rows, 4 * columns, -1)[:, :height, :width].permute(0, 3, 1, 2)


def _view(buffer: Tensor, *shape: int) -> Tensor:
    return buffer[: torch.Size(shape).numel()].view(shape)
