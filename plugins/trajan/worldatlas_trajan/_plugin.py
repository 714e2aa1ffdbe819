"""What this package adds to the core."""

from typing import Any

from worldatlas_core import Backend, Metric, Panel, Policy, Preprocessor, Twins, hookimpl

from ._evidence import TrackEvidence
from ._jaccard import AverageJaccard
from ._official import TapnetBackend, TrajanBackend
from ._panel import TrackPanel
from ._preprocess import SquareEpisode
from ._protocol import METRIC
from ._proxy import ProxyBackend


@hookimpl
def worldatlas_metrics() -> list[Metric]:
    return [
        Metric(
            name=METRIC,
            summary="How plausibly things move: the Average Jaccard of reconstructed point tracks.",
            evidence=TrackEvidence,
            backends={"embedded": ProxyBackend.name, "official": TrajanBackend.name},
            policy=AverageJaccard.name,
            aliases=("trajan_average_jaccard", "trajectory_reconstruction_quality"),
            suites=("image_dynamic", "video_dynamic"),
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
    return [AverageJaccard]


@hookimpl
def worldatlas_panels() -> list[type[Panel]]:
    return [TrackPanel]
