"""Stage 4: from a raw measurement to a score from 0 to 1."""

from collections.abc import Mapping
from typing import Any

import attrs

from ..._contract.errors import SampleError
from ..._contract.results import Raw
from ..._contract.stages import Metric, Normalization, Policy
from ..plans import MetricPlan


def normalizes(metric: Metric, policy_default: str, chosen: Normalization) -> bool:
    """Whether there is a score from 0 to 1. Choosing a normalization gives any metric one."""
    return metric.scores or chosen.name != policy_default


def normalize(plan: MetricPlan, raw: Raw, details: Mapping[str, Any]) -> float | None:
    if not normalizes(plan.metric, plan.policy.normalization, plan.normalization):
        return None
    score = float(plan.normalization.normalize(raw, details))
    if not 0 <= score <= 1:
        raise SampleError(f"the normalized score {score} is not between 0 and 1")
    return score


def _number(raw: Raw, normalization: str) -> float:
    if isinstance(raw, Mapping):
        raise SampleError(f"normalization `{normalization}` needs one number, not {sorted(raw)}")
    return raw


class Identity(Normalization):
    """For measurements that are scores already."""

    name = "identity"
    formula = "clip(raw, 0, 1)"

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        return min(max(_number(raw, self.name), 0.0), 1.0)


@attrs.frozen
class Linear(Normalization):
    """For errors: 1 at the low end of `error_range` and 0 at the high end."""

    name = "linear"
    formula = "clip(({error_range[1]:g} - raw) / ({error_range[1]:g} - {error_range[0]:g}), 0, 1)"

    error_range: tuple[float, float] = attrs.field(default=(0.0, 1.0))

    @error_range.validator
    def _rises(self, _: object, value: tuple[float, float]) -> None:
        if value[0] >= value[1]:
            raise ValueError("the low end must come first, and differ from the high end")

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        low, high = self.error_range
        return min(max(1 - (_number(raw, self.name) - low) / (high - low), 0.0), 1.0)

    @classmethod
    def fits(cls, policy: type[Policy[Any, Any]], metric: Metric) -> bool:
        """It would turn the score that another set's policy gives upside down."""
        is_score = metric.scores and policy.normalization == Identity.name
        return policy.name == metric.policy or not is_score

    def ranged_values(self, raw: Raw, details: Mapping[str, Any]) -> Mapping[str, float]:
        return {"error_range": _number(raw, self.name)}
