"""TRAJAN: how well a video's held-out point tracks can be reconstructed from the others."""

from ._evidence import TrackEvidence
from ._plugin import (
    worldatlas_backends,
    worldatlas_metrics,
    worldatlas_panels,
    worldatlas_policies,
    worldatlas_preprocessors,
)

worldatlas_hook_version = 1

__all__ = [
    "TrackEvidence",
    "worldatlas_backends",
    "worldatlas_hook_version",
    "worldatlas_metrics",
    "worldatlas_panels",
    "worldatlas_policies",
    "worldatlas_preprocessors",
]
