"""Operations that both networks use.

A product runs in the type of its weights and sums in float32. Whether float32 operands are rounded
to TF32 is left to `jax_settings.running_on`.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import jax
import jax.numpy as jnp
from jax import Array, lax

Weights: TypeAlias = dict[str, Any]
"""Arrays by name, within dictionaries by module."""

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """`jax.jit`, keeping the function's signature for the type checker."""
    return cast(Function, jax.jit(function))


def einsum(subscripts: str, values: Array, weights: Array) -> Array:
    return jnp.einsum(
        subscripts,
        values.astype(weights.dtype),
        weights,
        precision=_precision(weights),
        preferred_element_type=jnp.float32,
    )


def project(values: Array, matrix: Array) -> Array:
    """Multiply the last axis by a matrix, as one large product."""
    rows = values.reshape(-1, values.shape[-1])
    return einsum("nc,cd->nd", rows, matrix).reshape(*values.shape[:-1], -1)


def dense(weights: Weights, values: Array) -> Array:
    matrix = weights["w"]
    return jnp.add(project(values, matrix.reshape(-1, matrix.shape[-1])), weights["b"])


def convolve(images: Array, kernel: Array, stride: int = 1) -> Array:
    """Correlate images [n, y, x, c] with a kernel [y, x, in, out], padding with zeros."""
    return lax.conv_general_dilated(
        images.astype(kernel.dtype),
        kernel,
        (stride, stride),
        "SAME",
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        precision=_precision(kernel),
        preferred_element_type=jnp.float32,
    )


def _precision(weights: Array) -> lax.Precision | None:
    return None if weights.dtype == jnp.float32 else lax.Precision.DEFAULT


def standardize(values: Array, epsilon: float, axis: int | tuple[int, ...] = -1) -> Array:
    centred = values - values.mean(axis, keepdims=True)
    return centred * lax.rsqrt(jnp.square(centred).mean(axis, keepdims=True) + epsilon)


def gelu(values: Array) -> Array:
    """The tanh form, which both networks were trained with."""
    slope = math.sqrt(2 / math.pi)
    return values * (0.5 + 0.5 * jnp.tanh(values * (slope + 0.044715 * slope * values * values)))
