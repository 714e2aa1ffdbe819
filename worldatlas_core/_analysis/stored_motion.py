"""Finds a row's motion: as it was measured or, in older runs, as a policy estimates it."""

from .._contract.errors import describe
from .._contract.evidence import Motion
from .._contract.results import Row
from .._io.notices import log
from .._io.plain_data import is_finite
from .comparability import Scales
from .model_runs import ModelRun
from .video_scores import Estimate


def measured_motion(row: Row, scales: Scales) -> tuple[float | None, bool]:
    """The amount that any result of the row carries, and whether a fixed camera was asked for."""
    amount, fixed = None, False
    for name in scales.flattered:
        if result := row.metrics.get(name):
            fixed = fixed or result.details.get("fixed_asked") is True
            if amount is None and is_finite(value := result.details.get("motion")):
                amount = value
    return amount, fixed


def estimated_motion(row: Row, name: str, source: ModelRun, scales: Scales) -> Estimate | None:
    """The estimate from the result of the metric `name`, or else from another of the row."""
    for other in (name, *sorted(row.metrics.keys() - {name})):
        result, metric = row.metrics[other], scales.config.registry.metrics.get(other)
        if metric is None or not result.measured:
            continue
        scale = scales.find(metric, scales.policy_name(metric, result) or "")
        try:
            amount = scale.policy.motion_from(source.scored(row, result)) if scale else None
        except Exception as error:  # The motion is then unknown, which the output says.
            log.debug("%s, %s: no motion: %s", source.model, row.sample_id, describe(error))
            continue
        if amount is not None and is_finite(amount := float(amount)):
            return Estimate(amount, other)
    return None


def too_little(amount: float, row: Row) -> bool:
    return row.video is not None and amount < Motion.least(row.video)
