"""Choosing the device on which JAX runs. Importing this module imports JAX."""

import os

import jax
from jax.experimental.compilation_cache import compilation_cache

from worldatlas_core import Unavailable, cache_dir

FOR_A_CARD = (
    'To use an NVIDIA card, run: pip install "jax[cuda13]", or "jax[cuda12]" if nvidia-smi shows '
    "CUDA 12."
)


def choose_device(wanted: str) -> jax.Device:
    """Return the device for `auto`, `cpu`, `cuda` or `cuda:N`."""
    # JAX reads this when it first looks for devices. Without it, it would take three quarters of
    # a card that torch needs too.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    platform, _, index = wanted.partition(":")
    try:
        return jax.local_devices(backend=None if platform == "auto" else platform)[int(index or 0)]
    except (RuntimeError, IndexError) as error:
        raise Unavailable(
            f"JAX has no device `{wanted}` ({error})",
            f'Set trajan.device to "cpu". {FOR_A_CARD}',
        ) from error


def device_name(wanted: str) -> str:
    """The device that `wanted` leads to, as the core spells it.

    A card has a number only if the user chose one. Otherwise each worker is given its own.
    """
    platform = str(choose_device(wanted).platform)
    if wanted != "auto":
        return wanted
    return "cuda" if platform == "gpu" else platform


def keep_compiled_programs() -> None:
    """Let later jobs reuse what this one compiles, unless the user has a folder for that."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        compilation_cache.set_cache_dir(str(cache_dir() / "jax"))
