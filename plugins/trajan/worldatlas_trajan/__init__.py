"""TRAJAN: how well a video's held-out point tracks can be reconstructed from the others."""

from typing import Any

from worldatlas_core import (
    Backend,
    Metric,
    Panel,
    Policy,
    Preprocessor,
    Twins,
    WarningCode,
    hookimpl,
)

from ._backends.official import TapnetBackend, TrajanBackend
from ._backends.proxy import ProxyBackend
from ._evidence import TrackEvidence
from ._panels.tracks import TrackPanel
from ._policies.jaccard import AverageJaccard
from ._policies.strict import Strict
from ._preprocessors import SquareEpisode
from ._protocol import METRIC
from ._warnings import UNSEEN_FRAMES

worldatlas_hook_version = 1

__all__ = [
    "TrackEvidence",
    "worldatlas_backends",
    "worldatlas_hook_version",
    "worldatlas_metrics",
    "worldatlas_panels",
    "worldatlas_policies",
    "worldatlas_preprocessors",
    "worldatlas_warnings",
]


@hookimpl
def worldatlas_metrics() -> list[Metric]:
    return [
        Metric(
            name=METRIC,
            summary="Whether tracked points move smoothly and plausibly.",
            evidence=TrackEvidence,
            backends={"embedded": ProxyBackend.name, "official": TrajanBackend.name},
            policy=AverageJaccard.name,
            aliases=("trajan_average_jaccard", "trajectory_reconstruction_quality"),
            suites=("image_dynamic", "video_dynamic"),
            title="Smoothness",
            published={TrajanBackend.name: "TRAJAN", TapnetBackend.name: "TRAJAN"},
            flattered_by_stillness=True,
            twins=Twins(
                backends=(TrajanBackend.name, TapnetBackend.name),
                # With this few tracks, one point that crosses a threshold is worth up to 0.002.
                tolerance=0.005,
                settings={"support_track_count": 32, "target_track_count": 32},
            ),
        )
    ]


@hookimpl
def worldatlas_preprocessors() -> list[type[Preprocessor]]:
    return [SquareEpisode]


@hookimpl
def worldatlas_backends() -> list[type[Backend[Any]]]:
    return [ProxyBackend, TrajanBackend, TapnetBackend]


@hookimpl
def worldatlas_policies() -> list[type[Policy[Any, Any]]]:
    return [AverageJaccard, Strict]


@hookimpl
def worldatlas_panels() -> list[type[Panel]]:
    return [TrackPanel]


@hookimpl
def worldatlas_warnings() -> list[WarningCode]:
    return [UNSEEN_FRAMES]
