"""LPIPS (Zhang, Isola, Efros, Shechtman and Wang, 2018), for inference only."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, TypeAlias

import attrs
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from worldatlas_core import Frame, SampleError


class Block(NamedTuple):
    """Convolutions whose last output is compared."""

    layers: tuple[int, ...]
    """Their places in torchvision's `features`."""
    channels: int
    pool: int = 0
    """The side of the maximum that follows them, at a stride of 2."""
    side: int = 3
    stride: int = 1
    padding: int = 1


BLOCKS = {
    "vgg": (
        Block((0, 2), 64, pool=2),
        Block((5, 7), 128, pool=2),
        Block((10, 12, 14), 256, pool=2),
        Block((17, 19, 21), 512, pool=2),
        Block((24, 26, 28), 512),
    ),
    "alex": (
        Block((0,), 64, pool=3, side=11, stride=4, padding=2),
        Block((3,), 192, pool=3, side=5, padding=2),
        Block((6,), 384),
        Block((8,), 256),
        Block((10,), 256),
    ),
}
_SHIFT, _SCALE = (-0.030, -0.088, -0.188), (0.458, 0.448, 0.450)
"""ImageNet's mean and deviation, for levels from -1 to 1."""
_EPSILON = 1e-10

Layers: TypeAlias = list[list[tuple[Tensor, Tensor]]]
"""For each block, the weight and bias of each convolution."""


def read_tensors(path: Path, published_sha256: Collection[str]) -> Mapping[str, Tensor]:
    """From safetensors or torch's own format.

    The authors' files are in a format of 2018, which new versions of torch read only by plain
    unpickling. That can run code, so only the very bytes that they published are read so.
    """
    with path.open("rb") as file:
        if file.read(9).endswith(b"{"):
            return safetensors.torch.load_file(path)
    content = path.read_bytes()
    published = hashlib.sha256(content).hexdigest() in published_sha256
    stored: Mapping[str, Tensor] = torch.load(BytesIO(content), "cpu", weights_only=not published)
    return stored


def read_layers(stored: Mapping[str, Tensor], blocks: Sequence[Block], device: str) -> Layers:
    """The classifier, which is most of the file, is dropped."""

    def layer(block: Block, index: int) -> tuple[Tensor, Tensor]:
        weight, bias = (stored[f"features.{index}.{part}"] for part in ("weight", "bias"))
        if (len(weight), weight.shape[-1]) != (block.channels, block.side):
            raise ValueError(f"layer {index} has another shape")
        weight = weight.to(device, torch.float32, memory_format=torch.channels_last)
        return weight, bias.to(device, torch.float32, copy=True)

    return [[layer(block, index) for index in block.layers] for block in blocks]


def read_linear(stored: Mapping[str, Tensor], layers: Layers, device: str) -> list[Tensor]:
    return [
        stored[f"lin{depth}.model.1.weight"].to(device, torch.float32).view_as(block[-1][1])
        for depth, block in enumerate(layers)
    ]


@attrs.frozen(eq=False)
class Network:
    """It works in float32, whatever torch's default type is."""

    _blocks: Sequence[Block]
    _layers: Layers = attrs.field(repr=False)
    _linear: list[Tensor] = attrs.field(repr=False)
    allow_tf32: bool

    @torch.inference_mode()
    def distances(self, pairs: Iterator[tuple[Frame, Frame]]) -> Iterator[tuple[float, float]]:
        """For each true frame, its distance from the prediction's and from the first true frame."""
        first: list[Tensor] = []
        for frame, true in pairs:
            totals = self._linear[0].new_zeros(2)
            layers = zip(self._features(frame), self._features(true), self._linear, strict=True)
            for depth, (own, wanted, weights) in enumerate(layers):
                if depth == len(first):
                    first.append(wanted)
                totals[0] += (own.sub_(wanted).square_() @ weights).mean()
                totals[1] += (torch.sub(first[depth], wanted, out=own).square_() @ weights).mean()
            yield totals[0].item(), totals[1].item()

    @property
    def _least_side(self) -> int:
        """The pixels that leave the last block one position."""
        side = 1
        for block in reversed(self._blocks):
            side = (side - 1) * 2 + block.pool if block.pool else side
            side = (side - 1) * block.stride + block.side - 2 * block.padding
        return side

    def _features(self, frame: Frame) -> Iterator[Tensor]:
        """Each block's output as positions x channels, with vectors of unit length."""
        if min(frame.shape[:2]) < self._least_side:
            raise SampleError(f"frames need at least {self._least_side} px a side")
        shift, scale = self._linear[0].new_tensor([_SHIFT, _SCALE])
        pixels = (torch.tensor(frame, device=shift.device).float() / 127.5 - 1 - shift) / scale
        x = pixels[None].permute(0, 3, 1, 2)  # The channels stay last in memory, which is faster.
        for block, layers in zip(self._blocks, self._layers, strict=True):
            for weight, bias in layers:
                x = self._convolve(x, weight, bias, block).relu_()
            vectors = x.permute(0, 2, 3, 1).flatten(0, 2)
            x = functional.max_pool2d(x, block.pool, 2) if block.pool else x.clone()
            yield vectors.div_(torch.linalg.vector_norm(vectors, dim=1, keepdim=True) + _EPSILON)

    def _convolve(self, x: Tensor, weight: Tensor, bias: Tensor, block: Block) -> Tensor:
        """`conv2d` would take the choice of TF32 from the whole process's settings."""
        result: Tensor = torch.ops.aten._convolution(
            x,
            weight,
            bias,
            stride=[block.stride] * 2,
            padding=[block.padding] * 2,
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
