"""Stage 3: from evidence and a request to a result."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.errors import NotApplicable, SampleError, describe
from ..._contract.evidence import Evidence, EvidenceSet
from ..._contract.results import Result, Status
from ..._contract.samples import Sample, VideoInfo
from ..._contract.stages import Score
from ..._io.plain_data import digest, is_finite, plain
from ..plans import MetricPlan
from .activity import as_asked, with_motion
from .backend import Measurement
from .normalize import normalize
from .pairing import judged_against

Arrays: TypeAlias = Mapping[str, NDArray[Any]]


def unmeasured(plan: MetricPlan, error: BaseException) -> Result:
    status: Status = "not_applicable" if isinstance(error, NotApplicable) else "failed"
    return plan.result(status, error=describe(error))


def judge(
    plan: MetricPlan, found: Sequence[Measurement], request: Any, sample: Sample, gt: str | None
) -> tuple[Result, Arrays]:
    """The result, and the arrays to keep.

    `found` is the plan's evidence, then any motions. `gt` is the hash of the true video.
    """
    parts = []
    for entry in found[: len(plan.evidence)]:
        if isinstance(entry, BaseException):
            return unmeasured(plan, entry), {}
        parts.append(entry)
    motions = found[len(parts) :]
    asked = as_asked(sample, motions)
    try:
        request = request if asked is sample else plan.policy.request(asked)
        result, arrays = _score(plan, [one for one, _ in parts], request, parts[0][1], gt)
    except Exception as error:
        return unmeasured(plan, error), {}
    return with_motion(result, motions, asked) if motions else result, arrays


def _score(
    plan: MetricPlan, parts: Sequence[Evidence], request: Any, video: VideoInfo, gt: str | None
) -> tuple[Result, Arrays]:
    metric, policy = plan.metric, plan.policy
    evidence = EvidenceSet(tuple(parts)) if policy.also_reads else parts[0]
    score = policy.score(evidence, request, video)
    if plan.paired:
        paired = next(part for one, part in zip(plan.evidence, parts, strict=True) if one.paired)
        score = attrs.evolve(score, asked=[score.asked, *judged_against(paired, video, gt)])
    raw = plain(score.raw)
    numbers = raw.values() if isinstance(raw, dict) and metric.unit is None else [raw]
    if not all(map(is_finite, numbers)):
        raise SampleError(f"the measurement is not a finite number: {score.raw}")
    account = Evidence() if plan.borrows else parts[0]
    details = plain({**account.details, **score.details, **dict(_remarks(score, video))})
    if plan.backend.official:  # Any other backend's version is in the variant.
        details["backend_version"] = plan.backend.version
    warnings = [*video.warnings, *account.warnings, *score.warnings, *plan.normalization.caveats()]
    details["warnings"] = list(dict.fromkeys(warnings))
    result = plan.result(
        "official" if plan.official and score.official else "diagnostic",
        raw=raw,
        normalized=normalize(plan, raw, details),
        details=details,
    )
    arrays = {**account.arrays(), **score.arrays}
    return result, {key: np.asarray(array) for key, array in arrays.items()}


def _remarks(score: Score, video: VideoInfo) -> Iterator[tuple[str, Any]]:
    """The entries of `details` that the core itself reads."""
    if score.advice:
        yield "advice", score.advice
    if score.flattered:
        yield "flattered", score.flattered
    if score.asked is not None:
        yield "asked", digest(score.asked)[:16]
    if score.worst_frame is not None:
        frame = video.frame_indices[score.worst_frame]
        yield "worst_moment", {"frame": frame, "seconds": video.fps and round(frame / video.fps, 3)}
