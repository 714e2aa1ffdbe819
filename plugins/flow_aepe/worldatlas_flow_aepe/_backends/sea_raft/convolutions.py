"""Convolutions on N x C x H x W tensors that are stored with their channels last."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

from .weights import Weights

Layer: TypeAlias = Callable[[Tensor], Tensor]

WINOGRAD_MIN_CHANNELS = 64
"""With fewer inputs or outputs, the transforms cost more than they save."""
BAND_VALUES = 2**20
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
    """Along one axis, the transforms of 6 inputs, of 3 weights, and back to 4 outputs."""
    # Interpolating at 1/2 and -2 rounds less than at the usual 2 and -2.
    points = torch.tensor([0, 1, -1, 0.5, -2], dtype=torch.float64)

    def evaluation(terms: int) -> Tensor:
        at_infinity = torch.eye(terms, dtype=torch.float64)[-1:]
        return torch.cat([torch.linalg.vander(points, N=terms), at_infinity])

    return evaluation(6).inverse().T.float(), evaluation(3), evaluation(4).T.float().contiguous()


_INPUT, _KERNEL, _OUTPUT = _transforms()


class Winograd:
    """A 3x3 convolution by Winograd's method on 4x4 tiles, with a quarter of the products.

    cuDNN can choose this method by itself on a GPU. On a CPU, torch does not.
    """

    def __init__(self, kernel: Tensor, bias: Tensor) -> None:
        outputs, inputs = kernel.shape[:2]
        self._kernel = torch.empty(36, inputs, outputs, dtype=torch.float32)
        taps = kernel.permute(3, 2, 1, 0).reshape(9, -1)  # Tiles have x as their first axis.
        # One matrix at a time: all 36 in float64 would leave holes in the heap for good.
        for matrix, shares in zip(self._kernel, _KERNEL.kron(_KERNEL), strict=True):
            matrix.copy_((shares @ taps).view_as(matrix))
        self._bias = bias.float()

    def __call__(self, x: Tensor) -> Tensor:
        count, inputs, height, width = x.shape
        outputs = len(self._bias)
        rows, columns = -(-height // 4), -(-width // 4)
        padded = x.new_zeros(4 * rows + 2, count, 4 * columns + 2, inputs)
        padded[1 : height + 1, :, 1 : width + 1] = x.permute(2, 0, 3, 1)
        strips = padded.flatten(1).unfold(0, 6, 4).mT  # Each row of tiles, 6 pixels high.
        result = x.new_empty(count, rows, 4, columns, 4, outputs)

        row_values = 36 * count * columns * max(inputs, outputs)
        band_count = min(rows, -(-rows * row_values // BAND_VALUES))
        # Two buffers take turns, since fresh memory for each step costs as much as the step.
        ping, pong = x.new_empty(2, -(-rows // band_count) * row_values)
        for band, target in zip(
            strips.tensor_split(band_count), result.tensor_split(band_count, 1), strict=True
        ):
            grid = count, len(band), columns
            tiles = math.prod(grid)
            y = torch.bmm(_INPUT.expand(len(band), 6, 6), band, out=_view(ping, *band.shape))
            y = y.view(len(band), 6, count, -1, inputs).unfold(3, 6, 4).permute(5, 1, 2, 0, 3, 4)
            y = _view(pong, 6, 6, *grid, inputs).copy_(y)
            y = torch.mm(_INPUT, y.view(6, -1), out=_view(ping, 6, 6 * tiles * inputs))
            y = torch.bmm(y.view(36, tiles, -1), self._kernel, out=_view(pong, 36, tiles, outputs))
            y = torch.mm(_OUTPUT, y.view(6, -1), out=_view(ping, 4, 6 * tiles * outputs))
            y = torch.bmm(
                _OUTPUT.expand(4, 4, 6), y.view(4, 6, -1), out=_view(pong, 4, 4, tiles * outputs)
            )
            torch.add(y.view(4, 4, *grid, -1).permute(2, 3, 1, 4, 0, 5), self._bias, out=target)
        return result.view(count, 4 * rows, 4 * columns, -1)[:, :height, :width].permute(0, 3, 1, 2)


def _view(buffer: Tensor, *shape: int) -> Tensor:
    return buffer[: math.prod(shape)].view(shape)
