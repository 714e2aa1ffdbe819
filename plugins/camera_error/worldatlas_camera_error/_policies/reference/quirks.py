"""Where the benchmark's formulas wrong a camera that did as asked."""

from worldatlas_core import VideoInfo

from ..._ambiguity import Request, fit
from ..._evidence import CameraPoses

_LOW = 0.6
"""A score of the benchmark's that is little better than standing still."""
_GOOD = 0.8
"""The strict score from which a camera did as asked."""


def quirks(score: float, request: Request, evidence: CameraPoses, video: VideoInfo) -> list[str]:
    """A warning for a low score of the benchmark's, if the strict policies find the path good."""
    return ["benchmark_quirk"] if score < _LOW and fit(request, evidence, video) >= _GOOD else []
