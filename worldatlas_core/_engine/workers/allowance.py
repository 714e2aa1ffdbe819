"""The cores, memory and GPUs that this process is given, and how many workers they feed."""

import contextlib
import math
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def worker_count(gpus: int, each_bytes: int, *, has_models: bool) -> int:
    """A network spreads over the cores by itself, so without GPUs it is not copied."""
    useful = gpus or (1 if has_models else core_count())
    return max(min(useful, memory_bytes() // each_bytes), 1)


def core_count() -> int:
    """The least of what the affinity, a container's quota and Slurm allow."""
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [*_limits("cpu", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    slurm = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE") or math.inf
    return int(min(own or 1, slurm, *(math.ceil(quota / period) for quota, period in quotas)))


def memory_bytes() -> int:
    """The least of what is free, and what a container and Slurm allow."""
    import psutil

    limits = [*_limits("memory", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    mib = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * core_count() or math.inf
    return int(min(psutil.virtual_memory().available, mib * 2**20, *(one[0] for one in limits)))


def visible_gpus() -> list[str]:
    """The NVIDIA cards, as `CUDA_VISIBLE_DEVICES` names them."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None and shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        answer = subprocess.run(query, capture_output=True, text=True, check=False)
        listed = answer.stdout if answer.returncode == 0 else None
    return (listed or "").replace(",", " ").split()


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each control group around this process that sets them."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, own = line.split(":", 2)
        if controllers and controller not in controllers.split(","):  # Version 2 names none.
            continue
        group = Path(own.lstrip("/"))
        for folder in (_CGROUPS / controllers / one for one in (group, *group.parents)):
            with contextlib.suppress(OSError):
                words = [word for name in files for word in (folder / name).read_text().split()]
                if all(word.isdecimal() for word in words):  # `max` and -1 mean no limit.
                    yield [int(word) for word in words]
