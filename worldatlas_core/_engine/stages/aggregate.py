"""Stage 5: from the scores of many videos to one."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..._contract.results import Result
from ..._contract.stages import Aggregation
from ..._io.runs.run import Run
from ..registry import Registry
from ..settings.assignments import Setting
from ..settings.conversion import configure


class Mean(Aggregation):
    """Every video weighs the same."""

    name = "mean"

    def aggregate(self, scores: NDArray[np.float64]) -> float:
        return float(scores.sum()) / len(scores)


def total(results: Iterable[Result], aggregation: Aggregation) -> float | None:
    """The score out of 100 or, without one, the raw value. None if there is neither."""
    measured = [result for result in results if result.measured]
    if scores := [one.normalized for one in measured if one.normalized is not None]:
        return 100 * aggregation.aggregate(np.array(scores, np.float64))
    raws = [one.raw for one in measured if isinstance(one.raw, int | float)]
    return aggregation.aggregate(np.array(raws, np.float64)) if raws else None


def aggregation_of(run: Run, name: str, registry: Registry) -> Aggregation:
    """The one that the run was scored with, if that is still installed."""
    stored = run.info["settings"].get(name, {})
    cls = registry.choices("aggregation", name).get(stored.get("aggregation"), Mean)
    chosen: Aggregation = configure(cls, name, {k: Setting(value) for k, value in stored.items()})
    return chosen
