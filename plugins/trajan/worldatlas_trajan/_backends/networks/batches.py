"""Running a stage in equal batches that fit the device."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from numpy.typing import NDArray

from ..._protocol import Progress

T = TypeVar("T")


class Batches:
    """Splits a stage's items into batches, and remembers what size the device could not hold."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        """The most that a batch may weigh, in the unit of `run`'s `weight`."""

    def run(
        self,
        step: Callable[..., T],
        columns: Sequence[NDArray[Any]],
        progress: Progress,
        weight: int = 1,
    ) -> list[T]:
        """Apply `step` to batches of the columns' rows, each of which weighs `weight`.

        All batches have one size, so that `step` compiles once: the last is filled up with
        repeats, which the caller cuts off. The results stay on the device.
        """
        while True:
            size = self._size(len(columns[0]), weight)
            try:
                return _run_ahead(step, columns, size, progress)
            except jax.errors.JaxRuntimeError as error:
                if size == 1 or "RESOURCE_EXHAUSTED" not in str(error):
                    raise
                self.capacity = size // 2 * weight

    def _size(self, count: int, weight: int) -> int:
        """As many as fit, or a power of two for fewer: each further size is compiled again."""
        return min(max(1, self.capacity // weight), 1 << (count - 1).bit_length())


def _run_ahead(
    step: Callable[..., T], columns: Sequence[NDArray[Any]], size: int, progress: Progress
) -> list[T]:
    """Queue each batch before waiting for the one before it, so that the device never idles."""
    count = len(columns[0])
    results: list[T] = []
    for start in range(0, count, size):
        rows = np.minimum(np.arange(start, start + size), count - 1)
        results.append(step(*(column[rows] for column in columns)))
        _wait_for(results[-2:-1])
        progress(start / count)
    _wait_for(results[-1])
    progress(1)
    return results


def _wait_for(results: object) -> None:
    for array in jax.tree.leaves(results):
        array.block_until_ready()


def fetch(results: Sequence[jax.Array], count: int) -> NDArray[np.float32]:
    """Bring a stage's results to the host together, without the repeats."""
    return np.concatenate(jax.device_get(results))[:count]
