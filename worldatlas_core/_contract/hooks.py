"""The hooks that a plugin may implement. Each returns what the plugin adds."""

from collections.abc import Iterable
from typing import Any

import pluggy

from .executors import Executor
from .panels import Panel
from .sets import SetMetric
from .stages import (
    Aggregation,
    Backend,
    Kind,
    Metric,
    Normalization,
    Policy,
    Preprocessor,
    WarningCode,
)

HOOK_VERSION = 1
"""A plugin states the version it was written for as `worldatlas_hook_version = 1`."""

PROJECT = "worldatlas"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def worldatlas_metrics() -> Iterable[Metric]:
    """New metrics."""
    return ()


@hookspec
def worldatlas_set_metrics() -> Iterable[SetMetric]:
    """New metrics of a whole set of videos, each with its backend and its distance."""
    return ()


@hookspec
def worldatlas_kinds() -> Iterable[Kind]:
    """Kinds of evidence that belong to no single metric."""
    return ()


@hookspec
def worldatlas_preprocessors() -> Iterable[type[Preprocessor]]:
    """Ways to turn a video into frames."""
    return ()


@hookspec
def worldatlas_backends() -> Iterable[type[Backend[Any]]]:
    """Ways to turn frames into evidence."""
    return ()


@hookspec
def worldatlas_policies() -> Iterable[type[Policy[Any, Any]]]:
    """Ways to turn evidence into a raw measurement."""
    return ()


@hookspec
def worldatlas_normalizations() -> Iterable[type[Normalization]]:
    """Ways to turn a raw measurement into a score."""
    return ()


@hookspec
def worldatlas_aggregations() -> Iterable[type[Aggregation]]:
    """Ways to turn the scores of many videos into one."""
    return ()


@hookspec
def worldatlas_panels() -> Iterable[type[Panel]]:
    """Figures for a video's page in the report."""
    return ()


@hookspec
def worldatlas_executors() -> Iterable[type[Executor]]:
    """Places to run a job."""
    return ()


@hookspec
def worldatlas_warnings() -> Iterable[WarningCode]:
    """Plain words for the warnings that the plugin's results may carry."""
    return ()
