"""What the metrics that score the poses of `camera_error` have in common."""

from typing import Any

from worldatlas_core import Metric

from .._evidence import METRIC, CameraPoses


def sharing_poses(**fields: Any) -> Metric:
    """A metric that runs when named, on the poses that the table `camera_error` chooses."""
    return Metric(evidence=CameraPoses, evidence_from=METRIC, only_when_named=True, **fields)
