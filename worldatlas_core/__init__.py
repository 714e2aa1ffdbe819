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
    from ._analysis.calibrate import Calibration, calibrate
    from ._analysis.compare import Comparison, compare
    from ._analysis.leaderboard import Cell, Leaderboard, leaderboard
    from ._audit import Audit, audit
    from ._cache import trim_cache
    from ._diagnosis import Agreement, BackendStatus, doctor, fetch_weights, verify_backends
    from ._plugins import Plugin, installed_plugins
    from ._report import report
    from ._running.job import score
    from ._runs.merging import merge
    from ._runs.reading import Run, read_run

# Plugins and `worldatlas --help` import this module, so the rest loads on first use.
_LAZY = {
    "_analysis.calibrate": ("Calibration", "calibrate"),
    "_analysis.compare": ("Comparison", "compare"),
    "_analysis.leaderboard": ("Cell", "Leaderboard", "leaderboard"),
    "_audit": ("Audit", "audit"),
    "_cache": ("trim_cache",),
    "_diagnosis": ("Agreement", "BackendStatus", "doctor", "fetch_weights", "verify_backends"),
    "_plugins": ("Plugin", "installed_plugins"),
    "_report": ("report",),
    "_running.job": ("score",),
    "_runs.merging": ("merge",),
    "_runs.reading": ("Run", "read_run"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _LAZY.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "HOOK_VERSION",
    "Aggregation",
    "Agreement",
    "Audit",
    "Backend",
    "BackendStatus",
    "Calibration",
    "Cell",
    "Checkpoint",
    "Comparison",
    "Context",
    "Curve",
    "Evidence",
    "Executor",
    "Figure",
    "Frame",
    "Job",
    "Leaderboard",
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
    "audit",
    "cache_dir",
    "calibrate",
    "compare",
    "doctor",
    "fetch_weights",
    "hookimpl",
    "installed_plugins",
    "leaderboard",
    "merge",
    "operational",
    "read_run",
    "report",
    "score",
    "trim_cache",
    "verify_backends",
]
