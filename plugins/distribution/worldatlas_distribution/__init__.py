"""FVD and other scores of a whole set of videos."""

from worldatlas_core import SetMetric, hookimpl

from ._backends.i3d import I3d
from ._backends.vjepa2 import Vjepa2
from ._evidence import FVD, VIDEO_MMD
from ._policies import Energy, Frechet

__all__ = ["Energy", "Frechet"]

worldatlas_hook_version = 1


@hookimpl
def worldatlas_set_metrics() -> list[SetMetric]:
    return [
        SetMetric(
            name=FVD,
            title="Feature distance",
            published="FVD",
            summary="How far the set is from real videos. It falls as videos are added.",
            backend=I3d,
            distance=Frechet,
        ),
        SetMetric(
            name=VIDEO_MMD,
            title="Video MMD",
            summary="How far the set is from real videos, in looks and motion. Real ones get 0.",
            backend=Vjepa2,
            distance=Energy,
        ),
    ]
