"""Keeps the libraries of one process to its share of the cores."""

import contextlib
import ctypes
import os
import platform
import sys
from collections.abc import Iterator

import threadpoolctl

# NPROC is the one that JAX's CPU runtime reads.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NPROC")

_ONE_HEAP = {-8: 1, -3: 32 * 2**20, -1: 128 * 2**20}
"""For glibc's `mallopt`: one heap, with blocks of up to 32 MiB, that keeps 128 MiB when freed."""
_OWN_THREAD_POOLS = {"jax", "torch"}
"""Libraries whose many threads would wait for one heap."""
_process_is_ours = False


def limit_threads(count: int) -> None:
    """Keep OpenCV, and the numerical libraries that are yet to be loaded, to `count` threads."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))
    import cv2

    cv2.setNumThreads(count)


def claim_process() -> None:
    """Say that no caller's program runs in this process, so that its allocator may be tuned."""
    global _process_is_ours
    _process_is_ours = True


@contextlib.contextmanager
def sharing_cores(backends: int, cores: int) -> Iterator[None]:
    """Hold the libraries' threads back while backends work side by side, and tidy up after."""
    import cv2

    # OpenCV's idle threads spin, so they get only the cores that the backends leave free.
    before = cv2.getNumThreads()
    cv2.setNumThreads(min(before, max(1, cores - backends + 1)))
    # The last digits of NumPy's and SciPy's products depend on their thread count.
    blas = threadpoolctl.ThreadpoolController().select(prefix=["libscipy_openblas", "libopenblas"])
    # glibc gives each thread a heap, and what finished threads have freed makes memory creep up.
    # One heap for all avoids that. Giving the memory back after each video does too, more slowly.
    glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    may_tune = _process_is_ours and _OWN_THREAD_POOLS.isdisjoint(sys.modules)
    one_heap = glibc and may_tune and all(glibc.mallopt(*pair) for pair in _ONE_HEAP.items())
    try:
        with blas.limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(before)
        if glibc and not one_heap:
            glibc.malloc_trim(0)
