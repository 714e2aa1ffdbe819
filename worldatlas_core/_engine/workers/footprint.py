"""What one worker of a job takes: whether it loads a model, and how much memory."""

from collections.abc import Iterable
from typing import Any

from ..._contract.stages import Backend
from ..._io.plain_data import digest
from ..plans import EvidencePlan, MetricPlan, identity

_WORKER_GB = 1.0
"""A worker without a network takes a quarter of this on a short clip, and half on a long one."""
_MODEL_GB = 2.0
"""For a backend that does not say: its library, and the activations of a small batch."""


def has_models(plans: Iterable[MetricPlan]) -> bool:
    return any(one.weights or _loads_a_model(one.backend) for one in _in_use(plans))


def memory_bytes(plans: Iterable[MetricPlan]) -> int:
    """Backends run side by side, so their peaks add up."""
    used = _in_use(plans)
    working_gb = _WORKER_GB + sum(_working_gb(one.backend) for one in used)
    return round(working_gb * 1e9) + sum(one.weights_bytes for one in used)


def _in_use(plans: Iterable[MetricPlan]) -> list[EvidencePlan]:
    """One for each backend, however many metrics read it."""
    used = (one for plan in plans for one in plan.evidence if one.is_set_up and not one.problem)
    return list({digest(identity(one.backend)): one for one in used}.values())


def _working_gb(backend: Backend[Any]) -> float:
    if backend.memory_gb is not None:
        return backend.memory_gb
    return _MODEL_GB if _loads_a_model(backend) else 0


def _loads_a_model(backend: Backend[Any]) -> bool:
    if backend.needs_gpu is not None:
        return backend.needs_gpu
    return backend.official or type(backend).load is not Backend.load
