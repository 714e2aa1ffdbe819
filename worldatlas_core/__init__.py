"""Score generated videos for motion, stability and camera control.

The names listed here and in `worldatlas_core.testing` are the whole public interface.
"""

from ._components import operational
from ._errors import NotApplicable, SampleError, Unavailable, UsageError, WorldAtlasError
from ._executors import Executor, Job, Lost, Worker
from ._folders import cache_dir
from ._hooks import HOOK_VERSION, hookimpl
from ._panels import Curve, Figure, Panel, Picture, Plot, Scored, Table, Timeline
from ._results import Raw, Result, Row
from ._samples import Frame, Sample, VideoInfo
from ._stages import (
    Aggregation,
    Backend,
    Checkpoint,
    Context,
    Evidence,
    Metric,
    Normalization,
    Policy,
    Preprocessor,
    Readiness,
    Score,
    Twins,
)

__all__ = [
    "HOOK_VERSION",
    "Aggregation",
    "Backend",
    "Checkpoint",
    "Context",
    "Curve",
    "Evidence",
    "Executor",
    "Figure",
    "Frame",
    "Job",
    "Lost",
    "Metric",
    "Normalization",
    "NotApplicable",
    "Panel",
    "Picture",
    "Plot",
    "Policy",
    "Preprocessor",
    "Raw",
    "Readiness",
    "Result",
    "Row",
    "Sample",
    "SampleError",
    "Score",
    "Scored",
    "Table",
    "Timeline",
    "Twins",
    "Unavailable",
    "UsageError",
    "VideoInfo",
    "Worker",
    "WorldAtlasError",
    "cache_dir",
    "hookimpl",
    "operational",
]
