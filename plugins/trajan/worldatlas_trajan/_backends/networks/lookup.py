"""Comparing a point's feature with the feature grids.

Position (0, 0) is the corner of the frame, so the first cell's centre lies half a cell inside it.
"""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

from ..._protocol import SIZE
from .features import Grids
from .layers import einsum

_REACH = 3
"""A patch spans this many cells to each side of its centre."""
_BLOCK = 2 * _REACH + 2
"""The side of the block of cells that a patch is interpolated from."""


def query_features(grids: Grids, queries: Array) -> Array:
    """The fine and the coarse feature [p, 384] at each (frame, y, x), clamped at the border."""
    frames = queries[:, 0].astype(jnp.int32)
    features = []
    for grid in grids:
        side = grid.shape[1]
        cells = jnp.clip(_in_cells(queries[:, 1:], side), 0, side - 1)
        blocks, inside = _blocks(grid, frames, cells, 2)
        rows, columns = (_tent(inside[:, axis], 2) for axis in range(2))
        features.append((blocks * rows[..., None, None] * columns[:, None, :, None]).sum((1, 2)))
    return jnp.concatenate(features, axis=-1)


def cost_maps(grids: Grids, features: Array) -> Array:
    """The product [p, t, y, x] of each point's feature on each frame with every coarse cell."""
    frame_count, side, _, width = grids.coarse.shape
    cells = grids.coarse.reshape(frame_count, -1, width)
    return einsum("ptc,tnc->ptn", features[..., -width:], cells).reshape(
        -1, frame_count, side, side
    )


def patch_products(grids: Grids, positions: Array, features: Array) -> Array:
    """The products [p, t, 3 x 49] with a patch of the fine, coarse and pooled grid at (x, y).

    Interpolation and pooling are linear, so they are applied to the products instead of to
    every channel of the grids.
    """
    places = positions[..., ::-1]
    in_frame = partial(_fine_patch, grids.fine)
    by_frame = (
        jnp.arange(len(grids.fine), dtype=jnp.int32),
        places.swapaxes(0, 1),
        features.swapaxes(0, 1),
    )
    # The blocks of one frame stay in a CPU's cache, and those of all frames do not.
    fine = lax.platform_dependent(
        by_frame, cpu=partial(lax.map, in_frame), default=jax.vmap(in_frame)
    )

    coarse = cost_maps(grids, features)
    side = coarse.shape[-1]
    rows = coarse[:, :, ::2] + coarse[:, :, 1::2]
    pooled = (rows[..., ::2] + rows[..., 1::2]) / 4
    patches = [
        fine.swapaxes(0, 1),
        _patch(coarse, _in_cells(places, side)),
        _patch(pooled, _in_cells(places, side // 2)),
    ]
    return jnp.concatenate(patches, axis=-1)


def _fine_patch(grid: Array, in_frame: tuple[Array, Array, Array]) -> Array:
    """The products [p, 49] in one frame, given its index, the points' (y, x) and their features."""
    frame, places, features = in_frame
    side, width = grid.shape[2:]
    blocks, inside = _blocks(grid, jnp.full(len(places), frame), _in_cells(places, side), _BLOCK)
    products = (blocks * features[:, None, None, :width]).sum(axis=-1)
    return _patch(products[:, None], inside[:, None])[:, 0]


def _in_cells(pixels: Array, side: int) -> Array:
    return pixels * (side / SIZE) - 0.5


def _blocks(grid: Array, frames: Array, cells: Array, size: int) -> tuple[Array, Array]:
    """The square of cells around each (y, x), kept within the grid, and (y, x) within it."""
    corners = jnp.clip(jnp.floor(cells) - (size // 2 - 1), 0, grid.shape[1] - size)

    def cut(frame: Array, corner: Array) -> Array:
        start = frame, corner[0], corner[1], jnp.int32(0)
        return lax.dynamic_slice(grid, start, (1, size, size, grid.shape[-1]))[0]

    blocks = jax.vmap(cut)(frames.reshape(-1), corners.reshape(-1, 2).astype(jnp.int32))
    return blocks.reshape(*frames.shape, *blocks.shape[1:]), cells - corners


def _tent(cells: Array, count: int) -> Array:
    """Bilinear weights of `count` cells along one axis. Beyond them the grid counts as zero."""
    return jax.nn.relu(1 - jnp.abs(cells[..., None] - jnp.arange(count, dtype=jnp.float32)))


def _patch(products: Array, centres: Array) -> Array:
    """Sample maps [p, t, y, x] at whole-cell offsets around (y, x), with y as the slow axis."""
    offsets = jnp.arange(-_REACH, _REACH + 1, dtype=jnp.float32)
    rows, columns = (
        _tent(centres[..., axis, None] + offsets, products.shape[-1]) for axis in (0, 1)
    )
    patch = einsum("ptix,ptjx->ptij", einsum("ptiy,ptyx->ptix", rows, products), columns)
    return patch.reshape(*patch.shape[:2], -1)
