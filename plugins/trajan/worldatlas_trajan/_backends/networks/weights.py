"""The checkpoints' tensors, arranged as the networks read them."""

import re

import jax.numpy as jnp

from ..._protocol import Floats
from ..weights.tensors import Tensors, nest
from .layers import Weights

# The products that make up nearly all of the arithmetic. Inputs and outputs of the networks, and
# the cost maps whose arg-max places a track, stay in float32 at any precision.
_HEAVY = re.compile(r"(/mlp2_\w+|/conv2_d\w*):w$|/layer_\d/.*/kernel$")


def tracker_weights(tensors: Tensors, precision: str) -> Weights:
    arranged = {}
    for name, tensor in _at_precision(tensors, precision).items():
        if "/mlp1_up" in name:
            tensor = _by_copy(tensor)
        path = name.removeprefix("tapir/").replace("~/", "").replace(":", "/")
        arranged[path if path.count("/") > 1 else f"heads/{path}"] = tensor
    return nest(arranged, "/")


def autoencoder_weights(tensors: Tensors, precision: str) -> Weights:
    # Flax's `kernel` and `bias` take Haiku's names, so that one linear layer serves both networks.
    arranged = {
        name.replace("/kernel", "/w").replace("/bias", "/b"): tensor
        for name, tensor in _at_precision(tensors, precision).items()
    }
    return nest(arranged, "/")


def _at_precision(tensors: Tensors, precision: str) -> Tensors:
    dtype = jnp.bfloat16 if precision == "bfloat16" else jnp.float32
    return {
        name: tensor.astype(dtype, copy=False) if _HEAVY.search(name) else tensor
        for name, tensor in tensors.items()
    }


def _by_copy(tensor: Floats) -> Floats:
    """Regroup a depthwise layer, whose channel 4c + k is copy k of input c, as [k, tap, c]."""
    return tensor.reshape(-1, 512, 4).transpose(2, 0, 1).copy()
