"""Optical flow round-trip error (AEPE) for WorldAtlas metrics."""

from ._evidence import FlowEvidence
from ._plugin import (
    worldatlas_backends,
    worldatlas_metrics,
    worldatlas_normalizations,
    worldatlas_panels,
    worldatlas_policies,
    worldatlas_preprocessors,
)

worldatlas_hook_version = 1

__all__ = [
    "FlowEvidence",
    "worldatlas_backends",
    "worldatlas_hook_version",
    "worldatlas_metrics",
    "worldatlas_normalizations",
    "worldatlas_panels",
    "worldatlas_policies",
    "worldatlas_preprocessors",
]
