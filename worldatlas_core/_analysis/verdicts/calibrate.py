"""Shows how raw values sit in a normalization's ranges, and proposes ranges that fit them."""

import datetime
import importlib.metadata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import tomli_w

from ..._contract.components import settings_of
from ..._contract.errors import UsageError
from ..._engine.settings import FORMAT_VERSION, Config
from ..._io.files import read_text, write_atomically
from ..._io.plain_data import digest
from ..means.cells import standing_notes
from ..means.statistics import Interval, count_for_quantile, quantile_interval
from ..reading.collecting import collect
from ..reading.model_runs import RunLike, open_model_runs
from ..reading.scales import Method, Scales
from ..reading.video_scores import VideoScores
from .agreement import Agreement, agreements
from .result import AnalysisResult, announce

_HEADER = "# Written by `worldatlas calibrate`. Give it to any command as --config.\n"


@attrs.frozen(kw_only=True)
class Range(Method):
    """One range setting, against the values of all runs that measured them in one way."""

    metric: str
    setting: str
    default_normalization: bool
    models: tuple[str, ...]
    suites: tuple[str, ...]
    count: int
    current: Interval
    clipped_low: float
    """The share of values at or below the current low end."""
    clipped_high: float
    median: float
    values_sha256: str
    proposed: Interval | None = None
    low_interval: Interval | None = None
    """The 95% interval of the proposed low end."""
    high_interval: Interval | None = None
    refusal: str | None = None
    """Why nothing is proposed."""
    notes: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class Calibration(AnalysisResult):
    """Ranges proposed from some runs, and the agreement between their backends."""

    quantiles: Interval
    ranges: tuple[Range, ...]
    agreements: tuple[Agreement, ...]

    def write(self, path: Path | str) -> None:
        """Write the proposed ranges as a configuration file that records where they came from."""
        path = Path(path)
        text = _HEADER + tomli_w.dumps(self._tables())
        if path.exists() and not read_text(path).startswith(_HEADER):
            raise UsageError(f"{path} exists and is not a calibration. Choose another file.")
        write_atomically(path, text.encode(errors="replace"))

    def _tables(self) -> dict[str, Any]:
        proposals = [one for one in self.ranges if one.proposed]
        if not proposals:
            raise _nothing_proposed(self.ranges)
        tables: dict[str, Any] = {"format_version": FORMAT_VERSION}
        origin: dict[str, Any] = {
            "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            "version": importlib.metadata.version("worldatlas-core"),
            "quantiles": self.quantiles,
        }
        of_metric = ("backend", "policy", "normalization", "status", "variant", "models", "suites")
        of_range = ("count", "current", "low_interval", "high_interval", "values_sha256")
        for one in proposals:
            source = {key: getattr(one, key) for key in of_metric}
            recorded = origin.setdefault(one.metric, dict(source))
            if any(recorded[key] != source[key] for key in of_metric):
                raise UsageError(
                    f"One file has one set of ranges for {one.metric}, and these runs measured "
                    "it in different ways. Give only runs of one backend, policy and settings."
                )
            recorded[one.setting] = {key: getattr(one, key) for key in of_range}
            tables.setdefault(one.metric, {})[one.setting] = one.proposed
            if not one.default_normalization:
                tables[one.metric]["normalization"] = one.normalization
        return tables | {"calibration": origin}


def calibrate(
    runs: RunLike | Iterable[RunLike],
    *,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    metrics: Iterable[str] | None = None,
    quantiles: tuple[float, float] = (0.05, 0.95),
) -> Calibration:
    """Propose, for each range of a normalization, the two `quantiles` of the runs' raw values.

    Raises `UsageError` if the runs give neither a range nor an agreement between backends.
    """
    if not 0 < quantiles[0] < quantiles[1] < 1:
        raise UsageError(f"Quantiles must rise and lie between 0 and 1, unlike {quantiles}.")
    configured = Config(file=config, overrides=settings)
    wanted = {
        metric.name
        for metric in configured.registry.select(["all"] if metrics is None else metrics)
    }
    sources = open_model_runs(runs)
    found = collect(sources, Scales(configured), ranges=True)
    rowless = [f"{one.model} has only a summary, not rows." for one in sources if one.summary_file]
    warnings = announce(found.warnings + rowless)
    series = [one for one in found.series if one.metric in wanted and one.scale.ranked]
    pools: dict[tuple[str, Method], list[VideoScores]] = {}
    for one in sorted(series, key=lambda one: one.metric):
        if one.scale.normalizes:
            pools.setdefault((one.metric, one.method), []).append(one)
    ranges = tuple(one for pool in pools.values() for one in _ranges(pool, quantiles))
    agreed = tuple(agreements(series, only_two_runs=len(sources) == 2))
    if all(one.refusal for one in ranges) and all(one.refusal for one in agreed):
        raise _nothing_proposed(ranges, agreed)
    return Calibration(quantiles=quantiles, ranges=ranges, agreements=agreed, warnings=warnings)


def _ranges(pool: Sequence[VideoScores], quantiles: Interval) -> Iterator[Range]:
    scale, method = pool[0].scale, pool[0].method
    needed = max(map(count_for_quantile, quantiles))
    for setting, found in _distinct_values(pool).items():
        values = np.sort(np.array(found, np.float64))
        low, high = current = settings_of(scale.normalization)[setting]
        observed = Range(
            metric=scale.metric.name,
            setting=setting,
            default_normalization=method.normalization == scale.policy.normalization,
            **attrs.asdict(method),
            models=tuple(dict.fromkeys(one.model for one in pool)),
            suites=tuple(dict.fromkeys(one.suite for one in pool)),
            count=len(values),
            current=current,
            clipped_low=float((values <= low).mean()),
            clipped_high=float((values >= high).mean()),
            median=float(np.median(values)),
            values_sha256=digest(values),
            notes=tuple(standing_notes(method, scale.normalization.caveats())),
        )
        lower, upper = (float(f"{end:.4g}") for end in np.quantile(values, quantiles))
        if len(values) < needed:
            refusal = f"{needed} videos are needed for these quantiles, and there are {len(values)}"
            yield attrs.evolve(observed, refusal=refusal)
        elif lower == upper:
            yield attrs.evolve(observed, refusal=f"nearly every value is {lower:g}")
        else:
            yield attrs.evolve(
                observed,
                proposed=(lower, upper),
                low_interval=quantile_interval(values, quantiles[0]),
                high_interval=quantile_interval(values, quantiles[1]),
            )


def _distinct_values(pool: Sequence[VideoScores]) -> dict[str, list[float]]:
    """The values under each range setting. A video that is in two of the runs counts once."""
    values: dict[str, dict[object, float]] = {}
    for series in pool:
        for name, one in series.measurements.items():
            video = (series.suite, name, one.row.video_sha256 or repr(one.raw))
            for setting, value in (one.ranged or {}).items():
                values.setdefault(setting, {})[video] = value
    return {setting: list(by_video.values()) for setting, by_video in values.items()}


def _nothing_proposed(ranges: Iterable[Range], agreed: Iterable[Agreement] = ()) -> UsageError:
    reasons = [
        f"{one.metric}.{one.setting} ({one.backend}): {one.refusal}. Of those, "
        f"{one.clipped_low:.0%} are clipped at {one.current[0]:g} and {one.clipped_high:.0%} at "
        f"{one.current[1]:g}."
        for one in ranges
    ] or ["These runs have no results whose normalization has a range."]
    reasons += [f"Rank agreement on {one.metric}: {one.refusal}." for one in agreed]
    return UsageError("\n".join(["No range can be proposed.", *reasons]))
