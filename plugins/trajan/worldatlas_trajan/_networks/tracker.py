"""BootsTAPIR's tracking: a first estimate from cost maps, then passes of a mixer along time."""

from collections.abc import Iterator
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

from .._protocol import SIZE
from .._weights.layout import MIXER_BLOCKS, repeated
from .features import Grids
from .layers import Weights, compiled, convolve, gelu, project, standardize
from .lookup import cost_maps, patch_products, query_features

_PASSES = 4
_TEMPERATURE = 10.0
_PEAK_RADIUS = 5
_EPSILON = 1e-5
_ESTIMATE_WIDTH = 4
_EXPANSION = 4
_HEAD_STEPS = 16
"""The cost heads widen each map to 16 channels, so they take a batch in this many steps."""


def estimates(weights: Weights, grids: Grids, queries: Array) -> Iterator[Array]:
    """Yield the first estimate for points (frame, y, x), then the one after each pass.

    An estimate is [p, t, (x, y, occlusion logit, expected distance logit)].
    """
    mixer = weights["pips_mlp_mixer"]
    estimate, features = _first_estimate(weights["heads"], grids, queries)
    yield estimate
    for _ in range(_PASSES):
        hidden = _mixer_input(mixer["linear"], grids, estimate, features)
        # One compiled block, called in turn, is a quarter faster on a CPU than a scan over them.
        for index in range(MIXER_BLOCKS):
            hidden = _mixer_block(mixer[repeated("block", index)], hidden)
        estimate, features = _update(
            mixer["layer_norm"], mixer["linear_1"], hidden, estimate, features
        )
        yield estimate


@compiled
def _first_estimate(weights: Weights, grids: Grids, queries: Array) -> tuple[Array, Array]:
    points, frame_count = len(queries), len(grids.coarse)
    features = query_features(grids, queries)[:, None].repeat(frame_count, axis=1)
    maps = cost_maps(grids, features).reshape(-1, *grids.coarse.shape[1:3])
    padded = jnp.pad(maps, ((0, -len(maps) % _HEAD_STEPS), (0, 0), (0, 0)))
    steps = padded.reshape(_HEAD_STEPS, -1, *maps.shape[1:])
    estimate = lax.map(partial(_read_cost_maps, weights), steps).reshape(-1, _ESTIMATE_WIDTH)
    estimate = estimate[: len(maps)].reshape(points, frame_count, -1)
    given = jnp.arange(points), queries[:, 0].astype(jnp.int32), slice(2)
    return estimate.at[given].set(queries[:, :0:-1]), features


def _read_cost_maps(weights: Weights, maps: Array) -> Array:
    """An estimate [n, 4] from each map [n, y, x]."""
    hidden = jax.nn.relu(_conv(weights["cost_volume_regression_1"], maps[..., None]))
    heat = _conv(weights["cost_volume_regression_2"], hidden)[..., 0]
    pooled = jax.nn.relu(_conv(weights["cost_volume_occlusion_1"], hidden, 2)).mean(axis=(1, 2))
    pooled = jax.nn.relu(_dense(weights["cost_volume_occlusion_2"], pooled))
    return jnp.concatenate([_peak(heat), _dense(weights["occlusion_out"], pooled)], axis=-1)


def _peak(heat: Array) -> Array:
    """The (x, y) of each map's highest cell, refined by the softmax weights of those near it."""
    side = heat.shape[-1]
    shares = jax.nn.softmax(heat.reshape(len(heat), -1) * _TEMPERATURE)
    rows, columns = jnp.divmod(jnp.arange(side * side), side)
    top_row, top_column = jnp.divmod(shares.argmax(axis=-1, keepdims=True), side)
    shares *= (rows - top_row) ** 2 + (columns - top_column) ** 2 < _PEAK_RADIUS**2
    sums = [(shares * (cells.astype(jnp.float32) + 0.5)).sum(axis=-1) for cells in (columns, rows)]
    total = jnp.maximum(shares.sum(axis=-1, keepdims=True), 1e-12)
    return jnp.stack(sums, axis=-1) / total * (SIZE / side)


@compiled
def _mixer_input(weights: Weights, grids: Grids, estimate: Array, features: Array) -> Array:
    products = patch_products(grids, estimate[..., :2], features)
    # The mixer is not told the position.
    return _dense(weights, jnp.concatenate([estimate.at[..., :2].set(0), features, products], -1))


@compiled
def _mixer_block(weights: Weights, hidden: Array) -> Array:
    hidden += _mix_over_time(weights, _norm(weights["layer_norm"], hidden))
    wide = gelu(_dense(weights["mlp2_up"], _norm(weights["layer_norm_1"], hidden)))
    return hidden + _dense(weights["mlp2_down"], wide)


def _mix_over_time(weights: Weights, hidden: Array) -> Array:
    """Two depthwise convolutions of width 3, which see zeros beyond the ends of the clip.

    They are written as shifted products that fuse into one loop. As grouped convolutions they
    would take most of the whole metric's time on a CPU.
    """
    frame_count = hidden.shape[1]
    hidden = jnp.pad(hidden, ((0, 0), (2, 2), (0, 0)))
    in_clip = jnp.pad(jnp.ones((frame_count, 1), jnp.float32), ((1, 1), (0, 0)))

    def depthwise(layer: Weights, copy: int, values: Array) -> Array:
        taps = layer["w"][copy]
        shifted = values[:, :-2] * taps[0] + values[:, 1:-1] * taps[1] + values[:, 2:] * taps[2]
        return jnp.add(shifted, layer["b"][copy])

    first, *others = (
        depthwise(weights["mlp1_up_1"], k, gelu(depthwise(weights["mlp1_up"], k, hidden)) * in_clip)
        for k in range(_EXPANSION)
    )
    return sum(others, first)


@compiled
def _update(
    norm: Weights, linear: Weights, hidden: Array, estimate: Array, features: Array
) -> tuple[Array, Array]:
    change = _dense(linear, _norm(norm, hidden))
    return estimate + change[..., :_ESTIMATE_WIDTH], features + change[..., _ESTIMATE_WIDTH:]


def _conv(weights: Weights, images: Array, stride: int = 1) -> Array:
    return jnp.add(convolve(images, weights["w"], stride), weights["b"])


def _dense(weights: Weights, values: Array) -> Array:
    return jnp.add(project(values, weights["w"]), weights["b"])


def _norm(weights: Weights, values: Array) -> Array:
    return jnp.multiply(standardize(values, _EPSILON), weights["scale"])
