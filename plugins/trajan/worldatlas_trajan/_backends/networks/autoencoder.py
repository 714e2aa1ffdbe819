"""The track autoencoder: support tracks to 128 latent tokens, and those to a track per query."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..._protocol import EPISODE_LENGTH
from ..jax_settings import benchmark_random_numbers
from . import transformer
from .layers import Weights, compiled, dense
from .transformer import Heads

_FREQUENCIES = np.array([2 ** (step / 3) for step in range(32)], np.float32)
_LATENT_STEPS = 128
_WINDOW_WIDTH = 128
_WINDOW_STEP = 5


class Memory(NamedTuple):
    """What all of a clip's queries read from."""

    tokens: Array
    """[128, 896]"""
    heads: Heads
    """Their part in the readout's first layer, for each query frame: [150, h, 128, 64]."""


def track_tokens(weights: Weights, points: Array, visible: Array) -> Array:
    """A token [p, 256] for each track of points [p, n, (x, y, time)], in any order of time."""
    tokens = _embed_points(weights["track_token_projection"], points)
    tokens = transformer.transform(weights["input_track_transformer"], tokens, mask=visible)
    return _visible_mean(tokens, visible)


def encode(weights: Weights, tokens: Array) -> Array:
    """The latents [128, 64] of all the support tracks' tokens."""
    start = weights["initializer"]["state_init"]
    latents = transformer.transform(weights["tracks_to_latents"], start, context=tokens)
    return dense(weights["compressor"], latents)


def dither(shape: tuple[int, ...]) -> Array:
    """The one fixed table of uniform numbers that is added to every clip's rounded latents."""
    with benchmark_random_numbers():
        return jax.random.uniform(jax.random.key(0), shape, jnp.float32)


def decompress(weights: Weights, latents: Array, frame_count: int) -> Memory:
    """Do the decoder's work that does not depend on a query's position."""
    tokens = _dequantize(weights["decompressor"], latents, dither(latents.shape))
    tokens = transformer.transform(weights["decompress_attn"], tokens)
    first_layer = next(transformer.layers(weights["track_readout_attn"]))
    return Memory(tokens, _heads_by_frame(first_layer, tokens, frame_count))


def decode(weights: Weights, memory: Memory, queries: Array) -> Array:
    """For queries (frame, x, y), tracks [p, 150, (x, y, visible logit, certain logit)]."""
    readout = weights["track_readout_attn"]
    first, *middle, last = transformer.layers(readout)
    tokens = _begin_readout(weights["query_encoder"], first, memory, queries)
    for layer in middle:
        tokens = transformer.layer(layer, tokens)
    return _end_readout(last, readout["norm_encoder"], weights["track_predictor"], tokens)


def _sines(values: Array) -> Array:
    """Turn each value along the last axis into 32 sines and 32 cosines."""
    angles = values[..., None] * _FREQUENCIES
    sines = jnp.sin(jnp.concatenate([angles, angles + 0.5 * math.pi], axis=-1))
    return sines.reshape(*values.shape[:-1], -1)


@compiled
def _embed_points(weights: Weights, points: Array) -> Array:
    return dense(weights, _sines(points))


@compiled
def _visible_mean(tokens: Array, visible: Array) -> Array:
    shares = visible[..., None].astype(jnp.float32)
    return (tokens * shares).sum(axis=1) / jnp.maximum(shares.sum(axis=1), 1)


@compiled
def _dequantize(weights: Weights, latents: Array, dither: Array) -> Array:
    rounded = jnp.round(jnp.clip(latents, -1, 1) * _LATENT_STEPS) / _LATENT_STEPS
    return dense(weights, rounded + dither / _LATENT_STEPS - 0.5 / _LATENT_STEPS)


def _with_time(tokens: Array, frame: Array) -> Array:
    """The only way in which the query's frame reaches the decoder: a window of the channels."""
    window = lax.dynamic_slice_in_dim(tokens, frame * _WINDOW_STEP, _WINDOW_WIDTH, axis=1)
    return jnp.concatenate([tokens, window], axis=1)


@compiled
def _heads_by_frame(weights: Weights, tokens: Array, frame_count: int) -> Heads:
    def heads(frame: Array) -> Heads:
        return transformer.self_heads(weights, _with_time(tokens, frame))

    def fill(frame: Array, table: Heads) -> Heads:
        return Heads(
            *(rows.at[frame].set(row) for rows, row in zip(table, heads(frame), strict=True))
        )

    row = jax.eval_shape(heads, 0).keys
    empty = jnp.zeros((EPISODE_LENGTH, *row.shape), row.dtype)
    table: Heads = lax.fori_loop(0, frame_count, fill, Heads(empty, empty, empty))
    return table


@compiled
def _begin_readout(encoder: Weights, layer: Weights, memory: Memory, queries: Array) -> Array:
    frames = queries[:, 0].astype(jnp.int32)
    # The position is embedded twice. Beside it the network was trained with frame // 150: zero.
    query = dense(encoder, _sines(jnp.pad(_sines(queries[:, 1:]), ((0, 0), (0, 1)))))[:, None]
    others = jax.vmap(_with_time, in_axes=(None, 0))(memory.tokens, frames)
    heads = [
        jnp.concatenate([own, shared[frames]], axis=2)
        for own, shared in zip(transformer.self_heads(layer, query), memory.heads, strict=True)
    ]
    return transformer.finish_layer(layer, jnp.concatenate([query, others], axis=1), Heads(*heads))


@compiled
def _end_readout(layer: Weights, norm: Weights, predictor: Weights, tokens: Array) -> Array:
    token = transformer.norm(norm, transformer.layer_for_first_token(layer, tokens))
    return dense(predictor, token).reshape(len(token), -1, EPISODE_LENGTH).swapaxes(1, 2)
