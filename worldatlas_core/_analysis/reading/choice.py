"""The metrics that a command was asked to show."""

from collections.abc import Collection, Iterable, Sequence

from ..._contract.errors import UsageError
from ..._engine.registry import Registry


def metric_names(typed: str | Iterable[str] | None, registry: Registry) -> tuple[str, ...]:
    """Their own names, in the order given. Empty stands for all that the runs have."""
    if typed is None:
        return ()
    given = typed.split(",") if isinstance(typed, str) else typed
    names = [name.strip().lower() for name in given if name.strip()]
    return () if "all" in names else tuple(metric.name for metric in registry.select(names))


def require_metrics(chosen: Sequence[str], found: Collection[str]) -> None:
    if absent := [name for name in chosen if name not in found]:
        raise UsageError(f"No run has results of {', '.join(absent)}. Score with those --metrics.")


def place_of(metric: str, chosen: Sequence[str]) -> tuple[int, str]:
    """To sort by: the order given, or else the name."""
    return chosen.index(metric) if chosen else 0, metric
