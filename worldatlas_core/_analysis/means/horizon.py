"""A metric against the frame, for results that keep `details["per_frame"]`."""

from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from ..._io.plain_data import is_finite
from ..reading.model_runs import ModelRun
from ..reading.video_scores import Cases, GroupKey, VideoScores, common_cases, noun_for
from .statistics import Values, column_means

BASELINE = "first ground-truth frame, repeated"


@attrs.frozen(eq=False)
class Band:
    """For each frame, the mean over the cases that have it, and its 95% interval."""

    mean: Values
    low: Values
    high: Values


@attrs.frozen(eq=False)
class Horizon:
    """The models of one ranking, on the cases that all of them have."""

    case_count: int
    models: Mapping[str, Band]
    baseline: Band | None
    noun: str

    @property
    def caption(self) -> str:
        cases = f"{self.case_count:,} {self.noun}{'s' * (self.case_count > 1)}"
        return f"Mean of {cases} at each frame" + ", with 95% intervals" * (self.case_count > 1)


def horizons(groups: Mapping[GroupKey, Sequence[VideoScores]]) -> dict[GroupKey, Horizon]:
    """Reads the runs again, one at a time, since all their frames would not fit in memory."""
    shared = {
        key: cases
        for key, members in groups.items()
        if any(one.per_frame for one in members) and (cases := common_cases(members))
    }
    wanted: dict[ModelRun, list[VideoScores]] = {}
    for series in (one for key in shared for one in groups[key] if one.per_frame):
        wanted.setdefault(series.source, []).append(series)
    models: dict[GroupKey, dict[str, Band]] = {}
    baselines: dict[GroupKey, Band] = {}
    for source, own in wanted.items():
        for series, band, baseline in _bands(source, own, shared):
            if band:
                models.setdefault(series.key, {})[series.model] = band
            if baseline and len(baseline.mean) >= len(baselines.get(series.key, baseline).mean):
                baselines[series.key] = baseline
    return {
        key: Horizon(len(shared[key]), own, baselines.get(key), noun_for(groups[key]))
        for key, own in models.items()
    }


def _bands(
    source: ModelRun, own: Sequence[VideoScores], shared: Mapping[GroupKey, set[str]]
) -> Iterator[tuple[VideoScores, Band | None, Band | None]]:
    counted = [series.only(shared[series.key]) for series in own]
    found: list[tuple[VideoScores, dict[str, list[Values]]]] = [
        (series, {one.row.id: [] for one in series.cases.videos}) for series in counted
    ]
    for _, row in source.rows():
        for series, curves in found:
            result = row.metrics.get(series.metric)
            if result and result.measured and row.suite == series.suite and row.sample_id in curves:
                repeated = _numbers(result.details.get("per_frame_baseline"))
                # It is the truth itself there, and so far off any model's scale.
                repeated[:1] = np.nan
                curves[row.sample_id] = [_numbers(result.details.get("per_frame")), repeated]
    for series, curves in found:
        values, baselines = zip(*curves.values(), strict=True)
        yield series, _band(series.cases, values), _band(series.cases, baselines)


def _numbers(stored: object) -> Values:
    values = stored if isinstance(stored, list) else []
    return np.array([one if is_finite(one) else np.nan for one in values], np.float64)


def _band(cases: Cases, videos: Sequence[Values]) -> Band | None:
    table = np.full((len(videos), max(map(len, videos), default=0)), np.nan)
    for row, values in zip(table, videos, strict=True):
        row[: len(values)] = values
    if not np.isfinite(table).any():
        return None
    mean, reach = column_means(np.apply_along_axis(cases.mean, 0, table))
    return Band(mean, mean - reach, mean + reach)
