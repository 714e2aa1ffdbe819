"""Stage 3 of a set metric: a video's features go into its result."""

from ..._contract.errors import SampleError
from ..._contract.results import Result
from ..._contract.sets import Features
from ..._contract.stages import WarningCode
from ..._io.plain_data import plain
from ..._io.runs.features import KEY, as_text
from ..plans import MetricPlan
from .backend import Measurement
from .policy import unmeasured

OTHER_WEIGHTS = WarningCode(
    "other_weights",
    "The features come from other weights than the published ones.",
    "The distance is not the published metric: do not report it under that name.",
)


def featured(plan: MetricPlan, found: Measurement) -> Result:
    """The result of a set metric for one video. It has no `raw`."""
    if isinstance(found, BaseException):
        return unmeasured(plan, found)
    evidence, video = found
    assert isinstance(evidence, Features)
    try:
        text = as_text(evidence.vector)
    except ValueError as error:
        return unmeasured(plan, SampleError(str(error)))
    other = [OTHER_WEIGHTS.code] if plan.evidence[0].unknown_weights else []
    warnings = [*video.warnings, *evidence.warnings, *other]
    details = plain({**evidence.details, "warnings": warnings, KEY: text})
    return plan.result("diagnostic", details=details)
