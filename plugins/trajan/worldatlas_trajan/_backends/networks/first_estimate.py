"""BootsTAPIR's first estimate: on each frame alone, where a query's feature matches best."""

from functools import partial
from itertools import product

import jax
import jax.numpy as jnp
from jax import Array, lax

from ..._protocol import SIZE
from .features import Grids
from .layers import Weights, compiled, convolve, dense, einsum
from .lookup import cost_maps, query_features

_TEMPERATURE = 10.0
_PEAK_RADIUS = 5
_STEPS = 16
"""Each cost map is widened to 16 channels, so a batch of them is read in this many steps."""
_TAPS = list(product(range(3), repeat=2))


@compiled
def first_estimate(weights: Weights, grids: Grids, queries: Array) -> tuple[Array, Array]:
    """For points (frame, y, x), an estimate [p, t, 4] and their features [p, t, 384]."""
    points, frame_count = len(queries), len(grids.coarse)
    features = query_features(grids, queries)[:, None].repeat(frame_count, axis=1)
    maps = cost_maps(grids, features).reshape(-1, *grids.coarse.shape[1:3])
    padded = jnp.pad(maps, ((0, -len(maps) % _STEPS), (0, 0), (0, 0)))
    steps = lax.map(partial(_read, weights), padded.reshape(_STEPS, -1, *maps.shape[1:]))
    estimate = steps.reshape(len(padded), -1)[: len(maps)].reshape(points, frame_count, -1)
    given = jnp.arange(points), queries[:, 0].astype(jnp.int32), slice(2)
    return estimate.at[given].set(queries[:, :0:-1]), features


def _read(weights: Weights, maps: Array) -> Array:
    """An estimate [n, 4] from each cost map [n, y, x]."""
    hidden = jax.nn.relu(_widen(weights["cost_volume_regression_1"], maps))
    position = _peak(_narrow(weights["cost_volume_regression_2"], hidden))
    strided = weights["cost_volume_occlusion_1"]
    pooled = jax.nn.relu(convolve(hidden, strided["w"], 2) + strided["b"]).mean(axis=(1, 2))
    pooled = jax.nn.relu(dense(weights["cost_volume_occlusion_2"], pooled))
    return jnp.concatenate([position, dense(weights["occlusion_out"], pooled)], axis=-1)


# Convolution routines are several times slower than these two when one side has a single channel.
def _widen(weights: Weights, maps: Array) -> Array:
    """A 3 x 3 convolution from one channel."""
    terms = (_shifted(maps, y, x)[..., None] * weights["w"][y, x, 0] for y, x in _TAPS)
    return jnp.add(sum(terms), weights["b"])


def _narrow(weights: Weights, images: Array) -> Array:
    """A 3 x 3 convolution to one channel."""
    by_tap = einsum("ijc,nyxc->ijnyx", weights["w"][..., 0], images)
    return jnp.add(sum(_shifted(by_tap[y, x], y, x) for y, x in _TAPS), weights["b"])


def _shifted(maps: Array, y: int, x: int) -> Array:
    side = maps.shape[-1]
    return jnp.pad(maps, ((0, 0), (1, 1), (1, 1)))[:, y : y + side, x : x + side]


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
