"""From evidence to a result: the policy, the normalization and the checks on both."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._contract.errors import NotApplicable, SampleError, describe
from .._contract.evidence import Evidence, EvidenceSet
from .._contract.results import Raw, Result, Status
from .._contract.samples import VideoInfo
from .._io.plain_data import is_finite, plain
from .plans import Plan
from .settings.pipelines import normalizes


def unmeasured(plan: Plan, error: BaseException) -> Result:
    status: Status = "not_applicable" if isinstance(error, NotApplicable) else "failed"
    return plan.result(status, error=describe(error))


def judge(
    plan: Plan, parts: Sequence[Evidence], request: Any, video: VideoInfo
) -> tuple[Result, Mapping[str, NDArray[Any]]]:
    """The result, and the arrays to keep with it. `parts` follow the plan's supplies."""
    metric, policy = plan.pipeline.metric, plan.pipeline.policy
    evidence = EvidenceSet(tuple(parts)) if policy.also_reads else parts[0]
    score = policy.score(evidence, request, video)
    raw = plain(score.raw)
    numbers = raw.values() if isinstance(raw, dict) and not metric.unit else [raw]
    if not all(map(is_finite, numbers)):
        raise SampleError(f"the measurement is not a finite number: {score.raw}")
    # A metric that only shares the evidence does not repeat its owner's account of it.
    account = Evidence() if metric.evidence_from else parts[0]
    advice = {"advice": score.advice} if score.advice else {}
    details = plain({**account.details, **score.details, **advice})
    if plan.pipeline.backend.official:  # Any other backend's version is in the variant.
        details["backend_version"] = plan.pipeline.backend.version
    caveats = plan.pipeline.normalization.caveats()
    warnings = [*video.warnings, *account.warnings, *score.warnings, *caveats]
    details["warnings"] = list(dict.fromkeys(warnings))
    result = plan.result(
        "official" if plan.official and score.official else "diagnostic",
        raw=raw,
        normalized=normalize(plan, raw, details),
        details=details,
    )
    arrays = {**account.arrays(), **score.arrays}
    return result, {key: np.asarray(array) for key, array in arrays.items()}


def normalize(plan: Plan, raw: Raw, details: Mapping[str, Any]) -> float | None:
    pipeline = plan.pipeline
    if not normalizes(pipeline.metric, pipeline.policy.normalization, pipeline.normalization):
        return None
    score = float(pipeline.normalization.normalize(raw, details))
    if not 0 <= score <= 1:
        raise SampleError(f"the normalized score {score} is not between 0 and 1")
    return score
