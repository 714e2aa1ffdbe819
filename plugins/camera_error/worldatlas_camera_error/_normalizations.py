"""From the benchmark's camera measurements to scores. Strict policies need none of these."""

import math
from collections.abc import Mapping
from typing import Any

import attrs

from worldatlas_core import Metric, Normalization, Policy, Raw, SampleError

from ._evidence import METRIC
from ._policies.reference.native_intended import ACCURACY
from ._settings import positive, rising_range

_OLD_ROTATION_RANGE = (0.0, 15.0)
_OLD_TRANSLATION_RANGE = (0.0, 0.5)


def _clip(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _measurement(values: object, key: str, policy: str) -> float:
    value = values.get(key) if isinstance(values, Mapping) else None
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise SampleError(f"the result has no finite `{key}`, which the policy {policy} gives")
    return value


class Accuracy(Normalization):
    """The leaderboard's score for `native_intended`."""

    name = "accuracy"
    metric = METRIC
    formula = ACCURACY

    @classmethod
    def fits(cls, policy: type[Policy[Any, Any]], metric: Metric) -> bool:
        return policy.normalization == Accuracy.name

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        return _clip(_measurement(details, ACCURACY, "native_intended"))


@attrs.frozen
class ErrorRef(Accuracy):
    """The curve in the benchmark's reports, which is not the leaderboard's score."""

    name = "error_ref"
    formula = f"1 / (1 + (1 - {ACCURACY}) / {{error_ref}})"

    error_ref: float = attrs.field(default=0.30, validator=positive)

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        return 1 / (1 + (1 - super().normalize(raw, details)) / self.error_ref)


@attrs.frozen
class GeometricMean(Normalization):
    """The leaderboard's score for `pose_gt`."""

    name = "geometric_mean"
    metric = METRIC
    formula = (
        "sqrt(r * t), where r falls from 1 to 0 as rotation_error crosses {rotation_range}"
        " and t as translation_error crosses {translation_range}"
    )

    rotation_range: tuple[float, float] = attrs.field(
        default=_OLD_ROTATION_RANGE, validator=rising_range
    )
    translation_range: tuple[float, float] = attrs.field(
        default=_OLD_TRANSLATION_RANGE, validator=rising_range
    )

    @classmethod
    def fits(cls, policy: type[Policy[Any, Any]], metric: Metric) -> bool:
        return policy.normalization == cls.name

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        product = 1.0
        for setting, error in self.ranged_values(raw, details).items():
            low, high = getattr(self, setting)
            product *= _clip((high - error) / (high - low))
        return math.sqrt(product)

    def ranged_values(self, raw: Raw, details: Mapping[str, Any]) -> Mapping[str, float]:
        return {
            f"{kind}_range": _measurement(raw, f"{kind}_error", "pose_gt")
            for kind in ("rotation", "translation")
        }

    def caveats(self) -> Mapping[str, str]:
        if (
            self.rotation_range != _OLD_ROTATION_RANGE
            and self.translation_range != _OLD_TRANSLATION_RANGE
        ):
            return {}
        return {
            "provisional_ranges": "The ranges of 15 degrees and 0.5 predate the alignment sim3_v1,"
            " so scores under them are not fit to publish. `worldatlas calibrate` proposes others."
        }
