"""Keeps the libraries of one process to its share of the cores and the GPUs."""

import contextlib
import ctypes
import os
import platform
import sys
from collections.abc import Iterator

import threadpoolctl

from .allowance import visible_gpus

# NPROC is the one that JAX's CPU runtime reads.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NPROC")

_ONE_HEAP = {-8: 1, -3: 32 * 2**20, -1: 128 * 2**20}
"""For glibc's `mallopt`: one heap, with blocks of up to 32 MiB, that keeps 128 MiB when freed."""
_OWN_THREAD_POOLS = {"jax", "torch"}
"""Libraries whose many threads would wait for one heap."""
_process_is_ours = False
own_card: int | None = None
"""The number of a worker's GPU, if it sees others too."""


def share_variables(threads: int, gpu: str | None = None) -> dict[str, str]:
    """The environment of a process that has this share."""
    variables = dict.fromkeys(_THREAD_VARIABLES, str(threads))
    return variables if gpu is None else variables | {"CUDA_VISIBLE_DEVICES": gpu}


def keep_to_gpu(gpu: str) -> None:
    """Undo a caller's script that lists the cards anew when a worker imports it."""
    global own_card
    listed = visible_gpus()
    if gpu in listed and len(listed) > 1 and not _OWN_THREAD_POOLS.isdisjoint(sys.modules):
        own_card = listed.index(gpu)  # CUDA may have read the list already.
    else:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu


def limit_threads(count: int) -> None:
    """Keep OpenCV, and the numerical libraries that are yet to be loaded, to `count` threads."""
    os.environ.update(share_variables(count))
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
