"""BootsTAPIR's feature network, which sees each frame alone."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..weights.layout import EXTRA_CONV_ROUNDS, repeated
from .layers import Weights, compiled, convolve, gelu, standardize

_STRIDES = (1, 2, 2, 1)
_EPSILON = 1e-5


class Grids(NamedTuple):
    """A feature of unit length for each cell of each frame."""

    fine: Array
    """[t, 64, 64, 128]"""
    coarse: Array
    """[t, 32, 32, 256]"""


def feature_grids(weights: Weights, frames: Array) -> Grids:
    """The features of RGB frames [t, 256, 256, 3] of bytes."""
    fine, coarse = _resnet(weights["resnet"], frames)
    extra = weights["extra_convs"]
    for index in range(EXTRA_CONV_ROUNDS):
        coarse = _extra_round(
            extra[repeated("layer_norm", index)],
            extra[repeated("conv2_d", 2 * index)],
            extra[repeated("conv2_d", 2 * index + 1)],
            coarse,
        )
    return Grids(_unit_length(fine), _unit_length(coarse))


@compiled
def _resnet(weights: Weights, frames: Array) -> tuple[Array, Array]:
    images = frames.astype(jnp.float32) / 255 * 2 - 1
    images = convolve(images, weights["initial_conv"]["w"], stride=2)
    outputs = []
    for index, stride in enumerate(_STRIDES):
        group = weights[f"block_group_{index}"]
        images = _residual_block(
            group["block_1"], _residual_block(group["block_0"], images, stride)
        )
        outputs.append(images)
    return outputs[1], outputs[3]


def _residual_block(weights: Weights, images: Array, stride: int = 1) -> Array:
    instance_norm = partial(_norm, axis=(1, 2))
    hidden = jax.nn.relu(instance_norm(weights["instancenorm_0"], images))
    if "shortcut_conv" in weights:
        images = convolve(hidden, weights["shortcut_conv"]["w"], stride)
    hidden = convolve(hidden, weights["conv_0"]["w"], stride)
    hidden = jax.nn.relu(instance_norm(weights["instancenorm_1"], hidden))
    return images + convolve(hidden, weights["conv_1"]["w"])


@compiled
def _extra_round(norm: Weights, up: Weights, down: Weights, images: Array) -> Array:
    # The skip connection carries the normalised values.
    images = _norm(norm, images, axis=-1)
    hidden = gelu(convolve(images, up["w"]) + up["b"])
    return jnp.add(images + convolve(hidden, down["w"]), down["b"])


def _norm(weights: Weights, images: Array, axis: int | tuple[int, ...]) -> Array:
    normed: Array = standardize(images, _EPSILON, axis) * weights["scale"] + weights["offset"]
    return normed


@compiled
def _unit_length(grid: Array) -> Array:
    return grid / jnp.sqrt(jnp.maximum(jnp.square(grid).sum(axis=-1, keepdims=True), 1e-12))
