"""From evidence to a result: the policy, the normalization and the checks on both."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import is_finite, plain
from .._errors import NotApplicable, SampleError, describe
from .._results import Result, Status
from .._samples import VideoInfo
from .._stages import Evidence
from .plans import Plan


def unmeasured(plan: Plan, error: BaseException) -> Result:
    status: Status = "not_applicable" if isinstance(error, NotApplicable) else "failed"
    return plan.result(status, error=describe(error))


def judge(
    plan: Plan, evidence: Evidence, request: Any, video: VideoInfo
) -> tuple[Result, Mapping[str, NDArray[Any]]]:
    """The result, and the arrays to keep with it."""
    pipeline = plan.pipeline
    score = pipeline.policy.score(evidence, request, video)
    raw = plain(score.raw)
    if not all(map(is_finite, raw.values() if isinstance(raw, dict) else [raw])):
        raise SampleError(f"the measurement is not a finite number: {score.raw}")
    # A metric that only shares the evidence does not repeat its owner's account of it.
    account = Evidence() if pipeline.metric.evidence_from else evidence
    details = plain({**account.details, **score.details})
    caveats = pipeline.normalization.caveats()
    warnings = [*video.warnings, *account.warnings, *score.warnings, *caveats]
    details["warnings"] = list(dict.fromkeys(warnings))
    normalized = None
    if pipeline.metric.ranked:
        normalized = float(pipeline.normalization.normalize(raw, details))
        if not 0 <= normalized <= 1:
            raise SampleError(f"the normalized score {normalized} is not between 0 and 1")
    result = plan.result(
        "official" if plan.official and score.official else "diagnostic",
        raw=raw,
        normalized=normalized,
        details=details,
    )
    arrays = {**account.arrays(), **score.arrays}
    return result, {key: np.asarray(array) for key, array in arrays.items()}
