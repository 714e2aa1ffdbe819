"""Score generated videos for motion, stability and camera control.

The names listed here and in `worldatlas_core.testing` are the whole public interface.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._contract.components import operational
from ._contract.errors import NotApplicable, SampleError, Unavailable, UsageError, WorldAtlasError
from ._contract.evidence import Evidence, EvidenceSet, Motion
from ._contract.executors import Executor, Job, Lost, Worker
from ._contract.hooks import HOOK_VERSION, hookimpl
from ._contract.panels import Curve, Figure, Panel, Picture, Plot, Scored, Table, Timeline
from ._contract.results import Raw, Result, Row
from ._contract.samples import Frame, Sample, VideoInfo
from ._contract.stages import (
    Aggregation,
    Backend,
    Checkpoint,
    Context,
    Metric,
    Normalization,
    Policy,
    Preprocessor,
    Readiness,
    Score,
    Twins,
    WarningCode,
)
from ._io.downloads import HubFile
from ._io.files import cache_dir
from ._tools.batches import as_clips

if TYPE_CHECKING:
    from ._analysis.calibrate import Calibration, calibrate
    from ._analysis.compare import Comparison, compare
    from ._analysis.export import export
    from ._analysis.leaderboard import Cell, Leaderboard, leaderboard
    from ._engine.models import free_models
    from ._engine.plugins import Plugin, installed_plugins
    from ._engine.scoring import score
    from ._io.runs.run import Run, read_run
    from ._tools.audit import Audit, audit
    from ._tools.cache_size import trim_cache
    from ._tools.doctor import Agreement, BackendStatus, doctor, fetch_weights, verify_backends
    from ._tools.merge import merge
    from ._tools.plots import plot
    from ._tools.report import report

# Plugins and `worldatlas --help` import this module, so the rest loads on first use.
_LAZY = {
    "_analysis.calibrate": ("Calibration", "calibrate"),
    "_analysis.compare": ("Comparison", "compare"),
    "_analysis.export": ("export",),
    "_analysis.leaderboard": ("Cell", "Leaderboard", "leaderboard"),
    "_tools.audit": ("Audit", "audit"),
    "_tools.cache_size": ("trim_cache",),
    "_tools.doctor": ("Agreement", "BackendStatus", "doctor", "fetch_weights", "verify_backends"),
    "_engine.models": ("free_models",),
    "_engine.plugins": ("Plugin", "installed_plugins"),
    "_tools.plots": ("plot",),
    "_tools.report": ("report",),
    "_engine.scoring": ("score",),
    "_tools.merge": ("merge",),
    "_io.runs.run": ("Run", "read_run"),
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
    "EvidenceSet",
    "Executor",
    "Figure",
    "Frame",
    "HubFile",
    "Job",
    "Leaderboard",
    "Lost",
    "Metric",
    "Motion",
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
    "WarningCode",
    "Worker",
    "WorldAtlasError",
    "as_clips",
    "audit",
    "cache_dir",
    "calibrate",
    "compare",
    "doctor",
    "export",
    "fetch_weights",
    "free_models",
    "hookimpl",
    "installed_plugins",
    "leaderboard",
    "merge",
    "operational",
    "plot",
    "read_run",
    "report",
    "score",
    "trim_cache",
    "verify_backends",
]
