"""What the metrics that score the poses of `camera_error` have in common."""

from typing import Any

import attrs

from worldatlas_core import Metric, Score

from .._evidence import METRIC, CameraPoses


def sharing_poses(**fields: Any) -> Metric:
    """A metric that runs when named, on the poses that the table `camera_error` chooses."""
    return Metric(evidence=CameraPoses, evidence_from=METRIC, only_when_named=True, **fields)


def with_estimators_doubts(score: Score, evidence: CameraPoses) -> Score:
    """Add the warnings of the poses themselves, which the core gives to `camera_error` alone."""
    keys = "unreliable_frames", "unreliable_causes"
    doubts = {key: evidence.details[key] for key in keys if evidence.details.get(key)}
    return attrs.evolve(
        score,
        details={**score.details, **doubts},
        warnings=[*evidence.warnings, *score.warnings],
    )
