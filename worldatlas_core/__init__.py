"""Score generated videos for motion, stability and camera control.

The names listed here and in `worldatlas_core.testing` are the whole public interface.
"""

import importlib
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from ._diagnosis import Agreement, BackendStatus, doctor, fetch_weights, verify_backends
    from ._plugins import Plugin, installed_plugins
    from ._running.job import score
    from ._runs.merging import merge
    from ._runs.reading import Run, read_run

# Plugins and `worldatlas --help` import this module, so the rest loads on first use.
_LAZY = {
    **dict.fromkeys(
        ["Agreement", "BackendStatus", "doctor", "fetch_weights", "verify_backends"], "_diagnosis"
    ),
    **dict.fromkeys(["Plugin", "installed_plugins"], "_plugins"),
    "Run": "_runs.reading",
    "merge": "_runs.merging",
    "read_run": "_runs.reading",
    "score": "_running.job",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)


__all__ = [
    "HOOK_VERSION",
    "Aggregation",
    "Agreement",
    "Backend",
    "BackendStatus",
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
    "Plugin",
    "Policy",
    "Preprocessor",
    "Raw",
    "Readiness",
    "Result",
    "Row",
    "Run",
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
    "doctor",
    "fetch_weights",
    "hookimpl",
    "installed_plugins",
    "merge",
    "operational",
    "read_run",
    "score",
    "verify_backends",
]
