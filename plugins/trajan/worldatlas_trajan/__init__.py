"""TRAJAN: how well a video's held-out point tracks can be reconstructed from the others."""

from typing import Any

import worldatlas_core as _core

from ._evidence import TrackEvidence
from ._jaccard import AverageJaccard as _AverageJaccard
from ._preprocess import SquareEpisode as _SquareEpisode
from ._proxy import ProxyBackend as _ProxyBackend

__all__ = ["TrackEvidence"]

worldatlas_hook_version = 1


@_core.hookimpl
def worldatlas_metrics() -> list[_core.Metric]:
    return [
        _core.Metric(
            name="trajan",
            summary="How plausibly things move: Average Jaccard of reconstructed point tracks.",
            evidence=TrackEvidence,
            backends={"embedded": "proxy", "official": "trajan"},
            policy=_AverageJaccard.name,
            aliases=("trajan_average_jaccard", "trajectory_reconstruction_quality"),
            suites=("image_dynamic", "video_dynamic"),
        )
    ]


@_core.hookimpl
def worldatlas_preprocessors() -> list[type[_core.Preprocessor]]:
    return [_SquareEpisode]


@_core.hookimpl
def worldatlas_backends() -> list[type[_core.Backend[Any]]]:
    return [_ProxyBackend]


@_core.hookimpl
def worldatlas_policies() -> list[type[_core.Policy[Any, Any]]]:
    return [_AverageJaccard]
