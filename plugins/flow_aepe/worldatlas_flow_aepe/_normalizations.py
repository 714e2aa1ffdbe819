"""From a raw measurement to a score."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Metric, Normalization, Policy, Raw, SampleError

from ._evidence import AEPE, MOTION_MAGNITUDE

# WorldScore's constants for `optical_flow`, from its worldscore/benchmark/utils/utils.py.
WORLDSCORE_MEAN, WORLDSCORE_DEVIATION = 3.2425, 3.4505
"""Pixels a frame."""
WORLDSCORE_Z_RANGE = (-0.8638, 2.7498)
"""The standard scores that map to 0.25 and 0.75. The line goes on beyond them."""


@attrs.frozen
class ErrorRef(Normalization):
    """The curve of the benchmark's reports, which gives 0.5 at `error_ref` pixels."""

    name = "error_ref"
    metric = AEPE
    formula = "1 / (1 + raw / {error_ref})"

    error_ref: float = attrs.field(
        default=0.2, validator=[attrs.validators.gt(0), attrs.validators.lt(np.inf)]
    )

    @classmethod
    def fits(cls, policy: type[Policy[Any, Any]], metric: Metric) -> bool:
        return policy.normalization != "identity"

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        return 1 / (1 + _length(raw) / self.error_ref)


class WorldScoreMotion(Normalization):
    """WorldScore's motion magnitude, in which more motion is better."""

    name = "worldscore"
    metric = MOTION_MAGNITUDE
    formula = (
        f"clip(0.25 + 0.5 * ((raw - {WORLDSCORE_MEAN}) / {WORLDSCORE_DEVIATION} "
        f"+ {-WORLDSCORE_Z_RANGE[0]}) / {WORLDSCORE_Z_RANGE[1] - WORLDSCORE_Z_RANGE[0]:.4f}, 0, 1)"
    )

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        z = (_length(raw) - WORLDSCORE_MEAN) / WORLDSCORE_DEVIATION
        low, high = WORLDSCORE_Z_RANGE
        return min(0.25 + 0.5 * (z - low) / (high - low), 1.0)


def _length(raw: Raw) -> float:
    if isinstance(raw, dict) or not raw >= 0:
        raise SampleError(f"A length in pixels is one number, 0 or more, and not {raw!r}")
    return raw
