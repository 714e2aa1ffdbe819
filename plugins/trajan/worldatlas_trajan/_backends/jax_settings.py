"""The settings of JAX on which the numbers depend.

Each holds for one thread and one block, so the user's own settings neither matter nor change.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import jax


@contextmanager
def running_on(device: jax.Device, precision: str) -> Iterator[None]:
    """Compute on `device`, rounding float32 operands to TF32 only if `precision` asks for it."""
    products = "tensorfloat32" if precision == "tensorfloat32" else "highest"
    with jax.default_device(device), jax.default_matmul_precision(products):
        yield


@contextmanager
def benchmark_random_numbers() -> Iterator[None]:
    """Draw as JAX 0.4.35 does, which the benchmark pins. From 0.5 on, a key gives other numbers."""
    with jax.threefry_partitionable(False), jax.default_prng_impl("threefry2x32"):
        yield
