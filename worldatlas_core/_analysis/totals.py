"""One number for a run's results, as the job that made them was configured."""

from collections.abc import Iterable

import numpy as np

from .._contract.results import Result
from .._contract.stages import Aggregation
from .._engine.builtin import Mean
from .._engine.registry import Registry
from .._engine.settings.assignments import Setting
from .._engine.settings.conversion import configure
from .._io.runs.run import Run


def aggregation_of(run: Run, name: str, registry: Registry) -> Aggregation:
    """The one that the run was scored with, if that is still installed."""
    stored = run.info["settings"].get(name, {})
    cls = registry.choices("aggregation", name).get(stored.get("aggregation"), Mean)
    chosen: Aggregation = configure(cls, name, {k: Setting(value) for k, value in stored.items()})
    return chosen


def total(results: Iterable[Result], aggregation: Aggregation) -> float | None:
    """The score out of 100 or, without one, the raw value. None if there is neither."""
    measured = [result for result in results if result.measured]
    if scores := [one.normalized for one in measured if one.normalized is not None]:
        return 100 * aggregation.aggregate(np.array(scores, np.float64))
    raws = [one.raw for one in measured if isinstance(one.raw, int | float)]
    return aggregation.aggregate(np.array(raws, np.float64)) if raws else None
