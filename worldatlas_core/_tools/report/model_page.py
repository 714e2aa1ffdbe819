"""What a model's page says: a line for each video, its warnings, and its panels' overviews."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from ..._analysis.reading.model_runs import ModelRun
from ..._analysis.reading.video_scores import Measurement, VideoScores
from ..._analysis.verdicts.ranking import Standings
from ..._contract.panels import Panel
from ..._contract.results import Result
from .figures import Canvas
from .folder import file_stem
from .videos import absent_cases, series_of
from .wording import counted


@attrs.define
class Line:
    """One video in a model's table."""

    case: str
    scores: dict[VideoScores, Measurement] = attrs.Factory(dict)
    motion: float | None = None
    warnings: dict[str, None] = attrs.Factory(dict)
    failures: dict[str | None, str] = attrs.Factory(dict)
    """The reason for each metric that failed. Under None, that of a video that was not read."""


@attrs.frozen(kw_only=True)
class VideoTable:
    """A model's videos of one suite."""

    model: str
    columns: Sequence[VideoScores]
    lines: Mapping[str, Line]
    absent: Mapping[str, str]
    """The cases that only other models have, each with the id of one of their videos."""
    not_applicable: Mapping[tuple[str, int], Sequence[str]]
    """The metrics that leave videos out, by the reason and the number of videos."""

    @property
    def failed_count(self) -> int:
        return sum(bool(line.failures) for line in self.lines.values()) + len(self.absent)

    @property
    def shares_lost(self) -> list[str]:
        """The cases that lack a score, and the failed seeds of the others."""
        cases = {line.case for line in self.lines.values()}
        whole = {line.case for line in self.lines.values() if not line.failures}
        total, noun = (
            len(cases) + len(self.absent),
            "case" if len(cases) < len(self.lines) else "video",
        )
        seeds = sum(bool(line.failures) and line.case in whole for line in self.lines.values())
        shares = [(total - len(whole), total, noun), (seeds, len(self.lines), "video")]
        return [f"{lost:,} of {counted(count, unit)}" for lost, count, unit in shares if lost]

    @property
    def warning_counts(self) -> Counter[str]:
        return Counter(code for line in self.lines.values() for code in line.warnings)


@attrs.frozen(kw_only=True)
class ModelPage:
    model: str
    tables: Mapping[str, VideoTable]
    advice: Counter[str]
    """Each sentence, with the number of videos that it was given for."""
    overviews: Mapping[str, Canvas]

    @property
    def warning_counts(self) -> Counter[str]:
        return sum((table.warning_counts for table in self.tables.values()), Counter())


def model_page(ranked: Standings, source: ModelRun, media_folder: Path) -> ModelPage:
    registry = ranked.config.registry
    order = list(ranked.board.titles)
    series = sorted(
        series_of(ranked, source),
        key=lambda one: (
            not source.metrics and one.scale.unit is not None,
            order.index(one.metric),
        ),
    )
    tables = {
        suite: _table(ranked, source, suite, [one for one in series if one.suite == suite])
        for suite in ranked.rows[source]
    }
    panels = {
        metric: own
        for metric in source.metrics or registry.metrics
        if (own := _with_overview(registry.choices("panel", metric)))
    }
    advice: Counter[str] = Counter()
    results: dict[str, list[Result]] = {metric: [] for metric in panels}
    in_columns = {one.key[:2] for one in series}
    for _, row in source.rows():
        line = tables[row.suite].lines.get(row.sample_id) if row.suite in tables else None
        if line is None:
            continue  # The run is being scored, and has grown since it was ranked.
        if row.error and not line.scores:
            line.failures[None] = row.error
        for metric, result in row.metrics.items():
            if result.measured and metric in results:
                results[metric].append(result)
            if (row.suite, metric) not in in_columns:
                _add_unranked(line, metric, result)
        advice.update({str(text) for one in row.metrics.values() for text in one.advice})
    overviews = {}
    for metric, own_results in results.items():
        canvas = Canvas(source.model, media_folder / file_stem(source.model, metric))
        for name, panel in panels[metric].items() if own_results else ():
            with canvas.guarding(name):
                canvas.draw(panel().overview(own_results))
        if canvas.figures or canvas.failures:
            overviews[metric] = canvas
    return ModelPage(model=source.model, tables=tables, advice=advice, overviews=overviews)


def _with_overview(panels: Mapping[str, type[Panel]]) -> dict[str, type[Panel]]:
    """Results are held in memory only for these."""
    return {name: cls for name, cls in panels.items() if cls.overview is not Panel.overview}


def _table(
    ranked: Standings, source: ModelRun, suite: str, columns: Sequence[VideoScores]
) -> VideoTable:
    case_of = ranked.case_of[source][suite]
    lines = {row.id: Line(case_of[row.id], motion=row.motion) for row in ranked.rows[source][suite]}
    absent = {case: "" for series in columns for case in absent_cases(ranked, series)}
    for suites in ranked.case_of.values() if absent else ():
        absent |= {case: name for name, case in suites.get(suite, {}).items() if case in absent}
    not_applicable: dict[tuple[str, int], list[str]] = {}
    for series in columns:
        for name, kept in series.measurements.items():
            line = lines[name]
            line.scores[series] = kept
            line.warnings |= dict.fromkeys(kept.warnings)
    for series in {one.metric: one for one in columns}.values():
        reasons: Counter[str] = Counter()
        for row, failed, reason in series.omissions:
            line = lines[row.id]
            if any(one.metric == series.metric for one in line.scores):
                continue  # A retry measured it.
            if failed:
                line.failures[series.metric] = reason
            else:
                reasons[reason] += 1
        for key in reasons.items():
            not_applicable.setdefault(key, []).append(series.metric)
    return VideoTable(
        model=source.model,
        columns=columns,
        lines=lines,
        absent=absent,
        not_applicable=not_applicable,
    )


def _add_unranked(line: Line, metric: str, result: Result) -> None:
    """Add what is known of a metric that has no column: it is informative, or always failed."""
    if result.measured:
        line.warnings |= dict.fromkeys(map(str, result.warnings))
    elif result.eligibility_status != "not_applicable":
        line.failures[metric] = result.error or "no value"
