"""Long videos for WorldAtlas metrics: does the world stay the same, and does the picture decay?"""

from typing import Any

from worldatlas_core import Backend, Metric, Panel, Policy, hookimpl

from ._backends.dinov2 import Dinov2
from ._backends.pixels import PicturePixels, Pixels
from ._evidence import DRIFT, REVISIT, Appearance, PictureStatistics
from ._panels.drift import DriftPanel
from ._panels.revisit import RevisitPanel
from ._policies.drift import Strict, WorstQuarter
from ._policies.revisit import HiddenParts

__all__ = ["Appearance", "PictureStatistics"]

worldatlas_hook_version = 1


@hookimpl
def worldatlas_metrics() -> list[Metric]:
    return [
        Metric(
            name=REVISIT,
            summary="Whether a view is the same when the camera comes back to it.",
            evidence=Appearance,
            backends={"embedded": Pixels.name},
            policy=HiddenParts.name,
            title="Scene memory",
            only_when_named=True,
        ),
        Metric(
            name=DRIFT,
            summary="Whether the picture keeps its quality from start to end.",
            evidence=PictureStatistics,
            backends={"embedded": PicturePixels.name},
            policy=WorstQuarter.name,
            title="Lasting quality",
            flattered_by_stillness=True,
        ),
    ]


@hookimpl
def worldatlas_backends() -> list[type[Backend[Any]]]:
    return [Pixels, Dinov2, PicturePixels]


@hookimpl
def worldatlas_policies() -> list[type[Policy[Any, Any]]]:
    return [HiddenParts, WorstQuarter, Strict]


@hookimpl
def worldatlas_panels() -> list[type[Panel]]:
    return [RevisitPanel, DriftPanel]
