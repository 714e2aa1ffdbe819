"""BootsTAPIR's tracking: a first estimate from cost maps, then passes of a mixer along time."""

from collections.abc import Iterator

import jax.numpy as jnp
from jax import Array

from ..weights.layout import MIXER_BLOCKS, repeated
from .features import Grids
from .first_estimate import first_estimate
from .layers import Weights, compiled, dense, gelu, standardize
from .lookup import patch_products

_PASSES = 4
_EPSILON = 1e-5
_ESTIMATE_WIDTH = 4
_EXPANSION = 4


def estimates(weights: Weights, grids: Grids, queries: Array) -> Iterator[Array]:
    """Yield the first estimate for points (frame, y, x), then the one after each pass.

    An estimate is [p, t, (x, y, occlusion logit, expected distance logit)].
    """
    mixer = weights["pips_mlp_mixer"]
    estimate, features = first_estimate(weights["heads"], grids, queries)
    yield estimate
    (device,) = estimate.devices()
    block = _mixer_block if device.platform == "cpu" else _fused_block
    for _ in range(_PASSES):
        hidden = _mixer_input(mixer["linear"], grids, estimate, features)
        # One compiled block, called in turn, is a quarter faster on a CPU than a scan over them.
        for index in range(MIXER_BLOCKS):
            hidden = block(mixer[repeated("block", index)], hidden)
        estimate, features = _update(
            mixer["layer_norm"], mixer["linear_1"], hidden, estimate, features
        )
        yield estimate


@compiled
def _mixer_input(weights: Weights, grids: Grids, estimate: Array, features: Array) -> Array:
    products = patch_products(grids, estimate[..., :2], features)
    # The mixer is not told the position.
    return dense(weights, jnp.concatenate([estimate.at[..., :2].set(0), features, products], -1))


def _mixer_block(weights: Weights, hidden: Array) -> Array:
    """Two depthwise convolutions along time, which see zeros beyond the clip, then two products.

    A CPU runs it as two programs. In one, XLA computes each GELU three times, once for each tap.
    """
    return _finish_block(weights, hidden, _begin_block(weights, hidden))


_fused_block = compiled(_mixer_block)


@compiled
def _begin_block(weights: Weights, hidden: Array) -> list[Array]:
    in_clip = jnp.pad(jnp.ones((hidden.shape[1], 1), jnp.float32), ((1, 1), (0, 0)))
    padded = jnp.pad(_norm(weights["layer_norm"], hidden), ((0, 0), (2, 2), (0, 0)))
    return [gelu(_depthwise(weights["mlp1_up"], k, padded)) * in_clip for k in range(_EXPANSION)]


@compiled
def _finish_block(weights: Weights, hidden: Array, copies: list[Array]) -> Array:
    first, *others = (_depthwise(weights["mlp1_up_1"], k, one) for k, one in enumerate(copies))
    hidden += sum(others, first)
    wide = gelu(dense(weights["mlp2_up"], _norm(weights["layer_norm_1"], hidden)))
    return hidden + dense(weights["mlp2_down"], wide)


def _depthwise(layer: Weights, copy: int, values: Array) -> Array:
    """As a grouped convolution, this would take most of the whole metric's time on a CPU."""
    taps = layer["w"][copy]
    shifted = values[:, :-2] * taps[0] + values[:, 1:-1] * taps[1] + values[:, 2:] * taps[2]
    return jnp.add(shifted, layer["b"][copy])


@compiled
def _update(
    norm: Weights, linear: Weights, hidden: Array, estimate: Array, features: Array
) -> tuple[Array, Array]:
    change = dense(linear, _norm(norm, hidden))
    return estimate + change[..., :_ESTIMATE_WIDTH], features + change[..., _ESTIMATE_WIDTH:]


def _norm(weights: Weights, values: Array) -> Array:
    return jnp.multiply(standardize(values, _EPSILON), weights["scale"])
