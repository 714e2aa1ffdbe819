"""The transformer of which the track autoencoder has four."""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from .layers import Weights, compiled, dense, einsum, gelu, project, standardize

_HEADS = 8
_HEAD_WIDTH = 64
_EPSILON = 1e-6
_MASKED = -1e30
"""Finite, so that a track that is never visible gives no NaN."""


class Heads(NamedTuple):
    """What tokens bring to attention, each [..., h, n, 64]."""

    queries: Array
    keys: Array
    values: Array


def layers(stack: Weights) -> Iterator[Weights]:
    """The weights of a transformer's layers, in order."""
    return (stack[f"layer_{index}"] for index in range(len(stack) - 1))


def transform(
    stack: Weights, tokens: Array, *, mask: Array | None = None, context: Array | None = None
) -> Array:
    """Run tokens [..., n, c] through a whole transformer.

    They attend to those of themselves that `mask` [..., n] allows, and to all of `context`.
    """
    for weights in layers(stack):
        tokens = layer(weights, tokens, mask, context)
    return norm(stack["norm_encoder"], tokens)


@compiled
def layer(
    weights: Weights, tokens: Array, mask: Array | None = None, context: Array | None = None
) -> Array:
    normed = norm(weights["norm_q"], tokens)
    tokens += _attend(weights["self_att"], _heads(weights["self_att"], normed, normed), mask)
    if context is not None:
        tokens += _attend(weights["cross_att"], _heads(weights["cross_att"], normed, context))
    return _feed_forward(weights, tokens)


def self_heads(weights: Weights, tokens: Array) -> Heads:
    """The part of a layer that each token does alone, and that can be shared between sequences."""
    normed = norm(weights["norm_q"], tokens)
    return _heads(weights["self_att"], normed, normed)


def finish_layer(weights: Weights, tokens: Array, heads: Heads) -> Array:
    """The rest of a layer after `self_heads`."""
    return _feed_forward(weights, tokens + _attend(weights["self_att"], heads))


def layer_for_first_token(weights: Weights, tokens: Array) -> Array:
    """A layer's output [p, c] for token 0 of each sequence [p, n, c]."""
    attention = weights["self_att"]
    normed = norm(weights["norm_q"], tokens)
    shares = _shares(_unit(attention, "query", normed[:, :1]), _unit(attention, "key", normed))
    # With a single query it is cheaper to project the weighted sum than every token.
    summed = einsum("phn,pnc->phc", shares[:, :, 0], normed)
    values = einsum("phc,chd->phd", summed, attention["dense_value"]["w"])
    return _feed_forward(weights, tokens[:, 0] + _merge(attention, values))


@compiled
def norm(weights: Weights, tokens: Array) -> Array:
    return jnp.multiply(standardize(tokens, _EPSILON), weights["scale"])


def _heads(weights: Weights, tokens: Array, others: Array) -> Heads:
    return Heads(
        _unit(weights, "query", tokens),
        _unit(weights, "key", others),
        _split(weights["dense_value"], others),
    )


def _split(weights: Weights, tokens: Array) -> Array:
    kernel = weights["w"]
    heads = project(tokens, kernel.reshape(len(kernel), -1))
    return heads.reshape(*tokens.shape[:-1], _HEADS, _HEAD_WIDTH).swapaxes(-2, -3)


def _unit(weights: Weights, role: str, tokens: Array) -> Array:
    """Queries or keys, under their RMS norm."""
    heads = _split(weights[f"dense_{role}"], tokens)
    heads *= lax.rsqrt(jnp.square(heads).mean(axis=-1, keepdims=True) + _EPSILON)
    return jnp.multiply(heads, weights[f"norm_{role}"]["scale"])


def _shares(queries: Array, keys: Array, mask: Array | None = None) -> Array:
    scores = einsum("...nd,...md->...nm", queries * _HEAD_WIDTH**-0.5, keys)
    if mask is not None:
        scores = jnp.where(mask[..., None, None, :], scores, _MASKED)
    return jax.nn.softmax(scores)


def _attend(weights: Weights, heads: Heads, mask: Array | None = None) -> Array:
    values = einsum("...nm,...md->...nd", _shares(heads.queries, heads.keys, mask), heads.values)
    return _merge(weights, values.swapaxes(-2, -3))


def _merge(weights: Weights, values: Array) -> Array:
    return dense(weights["dense_out"], values.reshape(*values.shape[:-2], -1))


def _feed_forward(weights: Weights, tokens: Array) -> Array:
    hidden = gelu(dense(weights["MLP_in"], norm(weights["norm_attn"], tokens)))
    return tokens + dense(weights["MLP_out"], hidden)
