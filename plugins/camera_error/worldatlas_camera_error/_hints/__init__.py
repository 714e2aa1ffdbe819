"""Signs that a low score comes from how a file was read. A hint never changes a score."""

from worldatlas_core import VideoInfo

from .._evidence import CameraPoses
from .._requests.moves import CameraRequest
from .._warnings import BENCHMARK_QUIRK
from .conventions import convention_hints
from .fit import GOOD, Request, fit
from .inputs import count_hints, lens_hints, wording_hints
from .record import Hints

__all__ = ["Hints", "Request", "hints", "quirk_hints"]

_LOW = 0.6
"""A score of the benchmark's that is little better than standing still."""


def hints(request: Request | None, evidence: CameraPoses, video: VideoInfo) -> Hints:
    """All that may have been misread. `request` is None if only the benchmark could read it."""
    evidence = evidence.within(video)
    found = lens_hints(evidence, video) | count_hints(request, evidence, video)
    if isinstance(request, CameraRequest):
        found |= wording_hints(request)
    return found if request is None else found | convention_hints(request, evidence, video)


def quirk_hints(score: float, request: Request, evidence: CameraPoses, video: VideoInfo) -> Hints:
    """A low score of the benchmark's, for a path that the strict policies find good."""
    wronged = score < _LOW and fit(request, evidence, video) >= GOOD
    return Hints((BENCHMARK_QUIRK.code,)) if wronged else Hints()
