"""Decides how many actors to ask for, and what each one reserves."""

import logging
from collections.abc import Sequence

import attrs

from worldatlas_core import Job, UsageError

log = logging.getLogger("worldatlas")

_MOST_CPUS_BESIDE_A_GPU = 4


@attrs.frozen
class Resources:
    """What a node has, or what an actor reserves."""

    cpus: float
    gpus: float
    memory: float = 0
    """Bytes."""

    def room_for(self, actor: "Resources") -> int:
        """How many such actors fit. A share of a GPU cannot be spread over two."""
        room = int(self.cpus // actor.cpus)
        if actor.memory:
            room = min(room, int(self.memory // actor.memory))
        if not actor.gpus:
            return room
        by_gpus = self.gpus * int(1 / actor.gpus) if actor.gpus < 1 else self.gpus // actor.gpus
        return min(room, int(by_gpus))

    def __str__(self) -> str:
        return f"{self.cpus:g} CPU and {self.gpus:g} GPU"


@attrs.frozen
class PoolSize:
    count: int
    each: Resources


def size_pool(
    job: Job, nodes: Sequence[Resources], cpus: int | None, gpus: float | None, *, may_grow: bool
) -> PoolSize:
    """Fill in what the user left open. Refuse an actor that fits no node, unless some may come."""
    if gpus is None:
        gpus = int(job.worker.wants_gpu and any(node.gpus for node in nodes))
        if job.worker.wants_gpu and not gpus:
            log.warning("The Ray cluster has no GPU, so the models run on CPUs, which is slow.")
    memory = 0 if job.workers else _memory_of_models(job, gpus, nodes)
    each = Resources(
        cpus or (_cpus_beside(gpus, nodes) if gpus else _cpus_with(memory, nodes)), gpus, memory
    )
    room = sum(node.room_for(each) for node in nodes)
    if not room and not may_grow:
        raise UsageError(
            f"No node of the Ray cluster has room for an actor with {each}. Its nodes have "
            f"{'; '.join(dict.fromkeys(map(str, nodes)))}. Lower `run.ray_cpus` or "
            "`run.ray_gpus` or, if the cluster grows on demand, set `run.ray_wait`."
        )
    count = min(job.workers or room or 1, len(job.tasks))
    log.info("Ray actors: %d, each with %s.", count, each)
    if count > room:
        log.warning("The cluster has room for %d of them. The rest start if it grows.", room)
    return PoolSize(count, each)


def _memory_of_models(job: Job, gpus: float, nodes: Sequence[Resources]) -> float:
    """It is an estimate, so where no node has that much, the largest still gets one actor."""
    largest = max((node.memory for node in nodes if node.cpus and node.gpus >= gpus), default=0)
    return min(job.worker.memory_bytes, largest) if job.worker.has_models else 0


def _cpus_with(memory: float, nodes: Sequence[Resources]) -> int:
    """Where memory limits the actors, they share out the cores that would be idle."""
    shares = [
        node.cpus // (node.memory // memory)
        for node in nodes
        if node.cpus and node.memory >= memory > 0
    ]
    return max(1, int(min(shares, default=1)))


def _cpus_beside(gpus: float, nodes: Sequence[Resources]) -> int:
    """Enough to decode ahead of a GPU, and few enough to leave none of the GPUs idle."""
    shares = [int(node.cpus * gpus / node.gpus) for node in nodes if node.gpus]
    return max(1, min(_MOST_CPUS_BESIDE_A_GPU, *shares)) if shares else 1
