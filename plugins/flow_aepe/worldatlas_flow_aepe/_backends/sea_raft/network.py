"""The network, with the work that does not reach the final flow left out.

Tensors are N x C x H x W. A cell is a position on the grid at 1/8 of the input.
"""

import torch
from torch import Tensor
from torch.nn import functional

from . import correlation
from .convolutions import Layer, convolution
from .weights import Weights

CELL = 8
ITERATIONS = 4
LAYER_NORM_EPSILON = 1e-6


class Network:
    """Images are -1 to 1, with sides that are multiples of `CELL`."""

    def __init__(self, weights: Weights) -> None:
        self.device = weights.device
        self.dtype = weights.dtype
        self.features = _Encoder(weights, "fnet", 3)
        self._context = _Encoder(weights, "cnet", 6)
        self._start = _conv(weights, "init_conv", 256, 256, 3)
        self._motion = _MotionEncoder(weights, "update_block.encoder")
        self._refinements = [_Refinement(weights, f"update_block.refine.{n}") for n in (0, 1)]
        self._flow_hidden = _conv(weights, "flow_head.0", 128, 256, 3)
        kernel, bias = weights.layer("flow_head.2", 6, 256, 3, 3)
        self._flow_step = convolution(weights, kernel[:2], bias[:2])  # The rest is uncertainty.
        self._blend_hidden = _conv(weights, "upsample_weight.0", 128, 256, 3)
        kernel, bias = weights.layer("upsample_weight.2", 9 * CELL**2, 256, 1, 1)
        self._blend = convolution(weights, kernel / 4, bias / 4)
        weights.finish()

    def two_way_flows(self, images: Tensor, features: Tensor) -> Tensor:
        """For N + 1 adjacent images and their `features`: N forward flows, then N backward."""
        hidden, context = self._start(self._context(torch.cat(_both_ways(images), 1))).chunk(2, 1)
        matches = correlation.Correlation(*_both_ways(features))
        # The flow adds up in float32 whatever the precision: 16 bits cannot hold a position.
        flow = self._flow_head(hidden)
        for _ in range(ITERATIONS):
            motion = self._motion(matches.look_up(flow).to(self.dtype), flow.to(self.dtype))
            for refinement in self._refinements:
                hidden = refinement(_join(hidden, context, motion))
            flow = flow + self._flow_head(hidden)
        return self._upsample(flow, hidden)

    def _flow_head(self, hidden: Tensor) -> Tensor:
        return self._flow_step(self._flow_hidden(hidden).relu_()).float()

    def _upsample(self, flow: Tensor, hidden: Tensor) -> Tensor:
        """Give each pixel a blend of the flows of the 3x3 cells around its own."""
        count, _, height, width = flow.shape
        logits = self._blend(self._blend_hidden(hidden).relu_()).permute(0, 2, 3, 1)
        shares = logits.reshape(-1, 9, CELL**2).softmax(1, dtype=torch.float32)
        neighbours = functional.unfold(CELL * flow, 3, padding=1).mT.reshape(-1, 2, 9)
        pixels = (neighbours @ shares).view(count, height, width, -1).permute(0, 3, 1, 2)
        return functional.pixel_shuffle(pixels, CELL)


class _Encoder:
    def __init__(self, weights: Weights, name: str, inputs: int) -> None:
        self._stem = _conv(weights, f"{name}.conv1", inputs, 64, 7, norm=f"{name}.bn1", stride=2)
        self._blocks = [
            _Block(weights, f"{name}.layer{layer}.{n}", channels, halves=layer > 1 and n == 0)
            for layer, channels, depth in ((1, 64, 3), (2, 128, 4), (3, 256, 6))
            for n in range(depth)
        ]
        self._final = _conv(weights, f"{name}.final_conv", 256, 256, 1)

    def __call__(self, images: Tensor) -> Tensor:
        x = self._stem(images.contiguous(memory_format=torch.channels_last)).relu_()
        for block in self._blocks:
            x = block(x)
        return self._final(x)


class _Block:
    """Unlike a standard residual block, it has a ReLU before the sum."""

    def __init__(self, weights: Weights, name: str, channels: int, *, halves: bool) -> None:
        inputs, stride = (channels // 2, 2) if halves else (channels, 1)

        def conv(layer: str, norm: str, inputs: int, size: int, stride: int) -> Layer:
            layer, norm = f"{name}.{layer}", f"{name}.{norm}"
            return _conv(weights, layer, inputs, channels, size, norm=norm, stride=stride)

        self._first = conv("conv1", "bn1", inputs, 3, stride)
        self._second = conv("conv2", "bn2", channels, 3, 1)
        self._shortcut = conv("downsample.0", "bn3", inputs, 1, stride) if halves else None

    def __call__(self, x: Tensor) -> Tensor:
        y = self._second(self._first(x).relu_()).relu_()
        if self._shortcut is None:
            return y.add_(x)  # Both come out of a ReLU, so the last one would do nothing.
        return y.add_(self._shortcut(x)).relu_()


class _MotionEncoder:
    def __init__(self, weights: Weights, name: str) -> None:
        self._matches_in = _conv(weights, f"{name}.convc1", correlation.CHANNELS, 256, 1)
        self._matches_out = _conv(weights, f"{name}.convc2", 256, 192, 3)
        self._flow_in = _conv(weights, f"{name}.convf1", 2, 128, 7)
        self._flow_out = _conv(weights, f"{name}.convf2", 128, 64, 3)
        self._mix = _conv(weights, f"{name}.conv", 256, 126, 3)

    def __call__(self, matches: Tensor, flow: Tensor) -> Tensor:
        both = _join(
            self._matches_out(self._matches_in(matches).relu_()),
            self._flow_out(self._flow_in(flow).relu_()),
        )
        return _join(self._mix(both.relu_()).relu_(), flow)


class _Refinement:
    """A ConvNeXt block, `final(z + gamma * pwconv2(gelu(pwconv1(norm(dwconv(z))))))`.

    Each run of linear steps is multiplied out when it loads.
    """

    def __init__(self, weights: Weights, name: str) -> None:
        self._depthwise = _conv(weights, f"{name}.dwconv", 1, 384, 7)
        gain, shift = weights.layer(f"{name}.norm", 384)
        widen, widen_bias = weights.layer(f"{name}.pwconv1", 512, 384)
        narrow, narrow_bias = weights.layer(f"{name}.pwconv2", 384, 512)
        final, final_bias = weights.layer(f"{name}.final", 128, 384, 1, 1)
        scaled = final.flatten(1) * weights.take(f"{name}.gamma", 384)
        self._widen = weights.place(widen * gain), weights.place(widen @ shift + widen_bias)
        self._narrow = weights.place(scaled @ narrow), weights.place(scaled @ narrow_bias)
        self._shortcut = convolution(weights, final, final_bias)

    def __call__(self, z: Tensor) -> Tensor:
        y = self._depthwise(z).permute(0, 2, 3, 1)
        y = functional.layer_norm(y, y.shape[-1:], eps=LAYER_NORM_EPSILON)
        y = functional.linear(functional.gelu(functional.linear(y, *self._widen)), *self._narrow)
        return self._shortcut(z).add_(y.permute(0, 3, 1, 2))


def _conv(
    weights: Weights,
    name: str,
    inputs: int,
    outputs: int,
    size: int,
    *,
    norm: str | None = None,
    stride: int = 1,
) -> Layer:
    kernel, bias = weights.layer(name, outputs, inputs, size, size, norm=norm)
    return convolution(weights, kernel, bias, stride=stride)


def _both_ways(sequence: Tensor) -> tuple[Tensor, Tensor]:
    """The sources and the targets of all forward pairs, then of all backward ones."""
    earlier, later = sequence[:-1], sequence[1:]
    return torch.cat([earlier, later]), torch.cat([later, earlier])


def _join(*parts: Tensor) -> Tensor:
    """Concatenate channels. Along dimension 1, `cat` can lose the channels-last layout."""
    return torch.cat([part.permute(0, 2, 3, 1) for part in parts], -1).permute(0, 3, 1, 2)
