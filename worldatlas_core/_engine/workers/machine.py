"""The cores and GPUs of this machine, and a worker's share of them."""

import os
import shutil
import subprocess

# NPROC is the one that JAX's CPU runtime reads.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NPROC")


def core_count() -> int:
    """The cores that this process may use, which Slurm and `taskset` restrict."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def visible_gpus() -> list[str]:
    """The NVIDIA cards, as `CUDA_VISIBLE_DEVICES` names them."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True, check=False)
        listed = answer.stdout if answer.returncode == 0 else None
    return (listed or "").replace(",", " ").split()


def limit_threads(count: int) -> None:
    """Keep OpenCV, and the numerical libraries that are yet to be loaded, to `count` threads."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))
    import cv2

    cv2.setNumThreads(count)
