"""From a raw measurement to a score."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Normalization, Raw, SampleError

from ._evidence import AEPE


@attrs.frozen
class ErrorRef(Normalization):
    """The curve of the benchmark's reports, which gives 0.5 at `error_ref` pixels."""

    name = "error_ref"
    metric = AEPE
    formula = "1 / (1 + raw / {error_ref})"

    error_ref: float = attrs.field(
        default=0.2, validator=[attrs.validators.gt(0), attrs.validators.lt(np.inf)]
    )

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        if isinstance(raw, dict) or not raw >= 0:
            raise SampleError(f"A round-trip error is one number, 0 or more, and not {raw!r}")
        return 1 / (1 + raw / self.error_ref)
