"""Cells from a summary that has no rows. Its values are shown as they are, never converted."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ..._contract.errors import UsageError, unknown
from ..._contract.stages import Metric
from ..._engine.registry import Registry
from ..._io.files import read_json
from ..._io.plain_data import is_finite
from ..means.cells import Cell, standing_notes
from ..reading.model_runs import ModelRun
from ..reading.scales import Method

LEADERBOARD_SCALE = "linear"
"""Declares that each metric of a summary is under its default normalization."""
UNKNOWN = "unknown"


def declared_scales(
    sources: Sequence[ModelRun], declared: str | Mapping[str, str] | None, registry: Registry
) -> dict[ModelRun, str]:
    """The scale of each summary that has one: the same for all, or by model name or path."""
    summaries = [source for source in sources if source.summary_file is not None]
    if declared is None or isinstance(declared, str):
        declared = {source.model: declared for source in summaries} if declared else {}
    known = {n for metric in registry.metrics for n in registry.choices("normalization", metric)}
    scales: dict[ModelRun, str] = {}
    for name, typed in declared.items():
        scale = typed.strip().lower()
        if scale not in known:
            raise unknown("scale", scale, known)
        named = [one for one in summaries if name == one.model or Path(name) == one.location]
        if not named:
            raise unknown("summary without rows", name, [one.model for one in summaries])
        scales |= dict.fromkeys(named, scale)
    return scales


def read_summary(path: Path) -> Iterator[tuple[str, str, object]]:
    """Yield each suite and metric with its value."""
    summary = read_json(path)
    if not isinstance(summary, dict) or not all(isinstance(v, dict) for v in summary.values()):
        raise UsageError(f"{path} is not a summary, which reads {{suite: {{metric: mean}}}}.")
    for suite, means in summary.items():
        yield from ((suite, name, mean) for name, mean in means.items() if mean is not None)


def historical_cell(
    source: ModelRun,
    suite: str,
    metric: Metric,
    mean: object,
    scale: str | None,
    registry: Registry,
) -> Cell:
    """A cell whose `status` is unknown, and which cannot be ranked, unless its scale is given."""
    if not (isinstance(mean, int | float) and 0 <= mean <= 1 and is_finite(mean)):
        raise UsageError(
            f"{source.summary_file}: {metric.name} of {suite} is {reprlib.repr(mean)}, and a "
            "summary holds numbers from 0 to 1."
        )
    notes = ["Historical: a summary without per-video rows, shown unchanged."]
    if source.info:
        # A run of our own that lost its rows may be of any backend, settings and weights.
        settings = (source.info.get("settings") or {}).get(metric.name) or {}
        stages = ("backend", "policy", "normalization", "aggregation")
        used: dict[str, Any] = {key: str(settings.get(key, UNKNOWN)) for key in stages}
        method = Method(**used, status=UNKNOWN)
        notes.append("Not ranked, and not known to be comparable with the published leaderboard.")
    elif scale is None:
        method = Method(
            backend=UNKNOWN,
            policy=UNKNOWN,
            normalization=UNKNOWN,
            aggregation="mean",
            status=UNKNOWN,
        )
        notes.append("Not ranked until its scale is declared with --summary-scale.")
    else:
        method = _benchmark_method(metric, scale, registry)
        notes += standing_notes(method.titled(metric, registry), {})
    if metric.flattered_by_stillness:
        notes.append("Its motion is unknown, and a still picture scores well here.")
    return Cell(
        model=source.model,
        suite=suite,
        metric=metric.name,
        score=round(100.0 * mean, 10),
        **attrs.asdict(method.titled(metric, registry)),
        evidence="historical",
        notes=tuple(notes),
    )


def _benchmark_method(metric: Metric, scale: str, registry: Registry) -> Method:
    default = registry.component("policy", metric.policy, metric.name).normalization
    applies = scale != LEADERBOARD_SCALE and scale in registry.choices("normalization", metric.name)
    normalization = scale if applies else default
    return Method(
        backend=registry.kind_of(metric).backends.get("official", UNKNOWN),
        policy=metric.policy,
        normalization=normalization,
        aggregation="mean",
        status="official" if normalization == default else "diagnostic",
    )
