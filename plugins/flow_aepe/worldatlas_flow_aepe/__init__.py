"""Optical flow round-trip error (AEPE) and flicker for WorldAtlas metrics."""

from typing import Any

from worldatlas_core import (
    Backend,
    Metric,
    Normalization,
    Panel,
    Policy,
    Preprocessor,
    hookimpl,
)

from ._backends.dis import Dis
from ._backends.sea_raft.backend import SeaRaft
from ._evidence import AEPE, FLICKER, MOTION_MAGNITUDE, FlowEvidence
from ._normalizations import ErrorRef, WorldScoreMotion
from ._panels.timelines import ErrorPanel, FlickerPanel, MotionPanel
from ._policies.mean import MeanError, MeanMotion
from ._policies.strict import StrictFlicker, StrictSteadiness
from ._preprocessors import LimitSize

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

SUITES = ("image_static", "image_dynamic", "video_static")


@hookimpl
def worldatlas_metrics() -> list[Metric]:
    return [
        Metric(
            name=AEPE,
            summary="Whether things keep their shape as they move.",
            evidence=FlowEvidence,
            backends={"embedded": "dis", "official": "sea_raft"},
            policy="mean",
            defaults={"error_range": (0.0, 1.192)},
            suites=SUITES,
            title="Shape stability",
            published={SeaRaft.name: "AEPE score"},
            flattered_by_stillness=True,
        ),
        Metric(
            name=FLICKER,
            summary="Whether brightness and colour are free of flashes and cuts.",
            evidence=FlowEvidence,
            evidence_from=AEPE,
            policy="strict",
            suites=SUITES,
            title="Steady light",
            flattered_by_stillness=True,
        ),
        Metric(
            name=MOTION_MAGNITUDE,
            summary="How many pixels a typical point moves between two frames.",
            evidence=FlowEvidence,
            evidence_from=AEPE,
            policy="mean",
            aliases=("optical_flow",),
            suites=SUITES,
            ranked=False,
            title="Motion magnitude",
        ),
    ]


@hookimpl
def worldatlas_preprocessors() -> list[type[Preprocessor]]:
    return [LimitSize]


@hookimpl
def worldatlas_backends() -> list[type[Backend[FlowEvidence]]]:
    return [Dis, SeaRaft]


@hookimpl
def worldatlas_policies() -> list[type[Policy[Any, Any]]]:
    return [MeanError, StrictSteadiness, StrictFlicker, MeanMotion]


@hookimpl
def worldatlas_normalizations() -> list[type[Normalization]]:
    return [ErrorRef, WorldScoreMotion]


@hookimpl
def worldatlas_panels() -> list[type[Panel]]:
    return [ErrorPanel, FlickerPanel, MotionPanel]
