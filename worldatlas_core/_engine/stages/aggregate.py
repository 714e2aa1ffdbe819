"""Stage 5: from the scores of many videos to one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._contract.results import Row
from ..._contract.stages import Aggregation
from ..._io.runs.case_values import case_values, cases_of
from ..._io.runs.run import Run
from ..plans import MetricPlan
from ..registry import Registry
from ..settings import Config
from ..settings.assignments import Setting
from ..settings.conversion import configure
from .normalize import normalizes


class Mean(Aggregation):
    """Every case weighs the same."""

    name = "mean"

    def aggregate(self, scores: NDArray[np.float64]) -> float:
        return float(scores.sum()) / len(scores)


def best_seed(plan: MetricPlan, config: Config) -> dict[str, Any]:
    """What a run's settings must hold, if the best of its videos is a case's value."""
    metric = plan.metric
    scores = normalizes(metric, plan.policy.normalization, plan.normalization)
    if config.seeds(metric) == "mean" or not (scores or metric.ranked):
        return {}
    return {"seeds": "best", "lower_is_better": metric.lower_is_better and not scores}


def total(run: Run, name: str, rows: Sequence[Row], aggregation: Aggregation) -> float | None:
    """One suite's score out of 100 or, without one, its raw value. None if there is neither."""
    case_of, results = cases_of(rows), ((row, row.metrics.get(name)) for row in rows)
    measured = [(case_of[row.sample_id], one) for row, one in results if one and one.measured]
    scores = [(case, one.normalized) for case, one in measured if one.normalized is not None]
    raws = [(case, one.raw) for case, one in measured if isinstance(one.raw, int | float)]
    official = all(one.eligibility_status == "official" for _, one in measured)
    values = case_values(scores or raws, run.info["settings"].get(name, {}), official=official)
    factor = 100 if scores else 1
    return factor * aggregation.aggregate(np.array(values, np.float64)) if values else None


def aggregation_of(run: Run, name: str, registry: Registry) -> Aggregation:
    """The one that the run was scored with, if that is still installed."""
    stored = run.info["settings"].get(name, {})
    cls = registry.choices("aggregation", name).get(stored.get("aggregation"), Mean)
    chosen: Aggregation = configure(cls, name, {k: Setting(value) for k, value in stored.items()})
    return chosen
