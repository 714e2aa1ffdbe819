"""Ranks models, each suite, metric and method apart."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from ..._contract.errors import UsageError, suggestion
from ..._engine.settings import Config
from ..benchmark.summaries import UNKNOWN, declared_scales, historical_cell, read_summary
from ..means.cells import Cell, RawMean, key_of, make_raw_mean
from ..means.statistics import joint_confidence
from ..reading.choice import metric_names, place_of, require_metrics
from ..reading.collecting import Unscored, collect, not_installed
from ..reading.display_names import Names, renamed
from ..reading.model_runs import ModelRun, RunLike, open_model_runs
from ..reading.scales import Scales
from ..reading.steps import Step, steps_of
from ..reading.strata import NO_LABEL, field_names, label_order
from ..reading.video_scores import GroupKey, RowInfo, VideoScores, common_cases, group
from .contest import Contest, contest
from .fairness import different_inputs, without_short_videos
from .result import AnalysisResult, announce
from .sets import Sets

_ON_INTERVALS = re.compile(r"An interval needs .*|With under .* the interval is not reliable.")


@attrs.frozen(kw_only=True)
class Board(AnalysisResult):
    """Scores of some models."""

    cells: tuple[Cell, ...]
    """Those of one ranking follow one another: best first, or a training run's by step."""
    breakdown: tuple[Cell, ...] = ()
    """The same for each value of the fields asked for."""
    raw_means: tuple[RawMean, ...] = ()
    """Metrics that are informative and not ranked."""
    unscored: tuple[Unscored, ...] = ()
    models: tuple[str, ...] = ()
    """In the order in which their runs were given, and then a training run's by step."""
    metrics: tuple[str, ...] = ()
    """Those that were asked for, in that order. Empty if all are shown."""
    titles: Mapping[str, str] = attrs.Factory(dict)
    """In the order of the columns: its entries' `title` or, if those differ, its plain words."""
    intervals: bool = True
    """False if they were asked to be left out."""
    warning_words: Mapping[str, str] = attrs.Factory(dict)
    """What each code in a cell's `warning_counts` means, and what to do."""

    def place(self, entry: Cell | RawMean) -> tuple[str, int]:
        """To sort by, as all tables do."""
        return entry.suite, [*self.titles].index(entry.metric)

    @property
    def diagnostic(self) -> bool:
        """Whether any number is not comparable with the published leaderboard."""
        return any(cell.unofficial for cell in self.cells)


@attrs.frozen(kw_only=True)
class Standings:
    """A leaderboard with the per-video scores behind it."""

    board: Board
    rows: Mapping[ModelRun, Mapping[str, Sequence[RowInfo]]]
    """Every row of each run, by suite."""
    case_of: Mapping[ModelRun, Mapping[str, Mapping[str, str]]]
    """In the same way, the case of each id. A case has one name for all models."""
    groups: Mapping[GroupKey, Sequence[VideoScores]]
    contests: Sequence[Contest]
    """The same cells as the board's, with the tests behind their marks."""
    fields: Sequence[str]
    """Those of the breakdown."""
    config: Config

    def require_samples(self, ids: Iterable[str]) -> None:
        """Refuse an id that no run has."""
        known = {
            name for suites in self.case_of.values() for own in suites.values() for name in own
        }
        for name in sorted(set(ids) - known):
            raise UsageError(f"No run has the sample `{name}`.{suggestion(name, known)}")


def standings(
    runs: RunLike | Iterable[RunLike],
    config: Config,
    *,
    metrics: str | Iterable[str] | None = None,
    names: Names = None,
    intervals: bool = True,
    by: str | Iterable[str] = (),
    common: bool = False,
    summary_scale: str | Mapping[str, str] | None = None,
) -> Standings:
    fields, chosen = field_names(by), metric_names(metrics, config.registry)
    stored = open_model_runs(runs, chosen)
    sources = renamed(stored, names)
    if isinstance(summary_scale, Mapping):
        called = {old.model: new.model for old, new in zip(stored, sources, strict=True)}
        summary_scale = {called.get(run, run): scale for run, scale in summary_scale.items()}
    summaries, missing = _summaries(sources, summary_scale, config)
    found = collect(sources, Scales(config), by=fields)
    require_metrics(chosen, found.metrics | {cell.metric for cell in summaries})
    groups = {key: without_short_videos(own) for key, own in group(found.series).items()}
    unscored = found.unscored
    if common:
        unscored += _restrict(groups)
    warnings = [*found.warnings, *not_installed(missing)]
    summarized = {cell.model for cell in summaries}
    warnings += [
        f"{source.model} has no results that can be shown."
        for source in sources
        if source.summary_file and source.model not in summarized
    ]
    warnings += different_inputs(one for members in groups.values() for one in members)
    for members in groups.values():
        members[:] = [
            attrs.evolve(one, notes=(*one.notes, *_setting_notes(one, config))) for one in members
        ]
    sets = Sets(sources, config.registry)
    # The error rate is shared among all tests of a best model against another.
    confidence = joint_confidence(sum(len(own) - 1 for own in groups.values()) + sets.test_count)
    contests = list(_contests(groups, summaries, chosen, confidence, rank_summaries=not common))
    contests += sets.contests(confidence, common=common)
    contests.sort(key=lambda one: (one.cells[0].suite, place_of(one.cells[0].metric, chosen)))
    dressed = (lambda cell: cell) if intervals else _without_interval
    contests = [attrs.evolve(one, cells=list(map(dressed, one.cells))) for one in contests]
    steps = steps_of([source.model for source in sources])
    placed = tuple(cell for one in contests for cell in _by_step(one.cells, steps))
    raw_means = tuple(make_raw_mean(one) for one in found.series if not one.scale.ranked)
    scored = {cell.metric for cell in placed} | {mean.metric for mean in raw_means}
    shown = [name for name in chosen or config.registry.metrics if name in scored]
    if shown and not chosen:  # Nobody asked for a default metric that the videos have no use for.
        wanted = scored | {n for n, one in config.registry.metrics.items() if one.only_when_named}
        unscored = [gap for gap in unscored if gap.failed or gap.metric in wanted]
    codes = sorted({code for cell in placed for code in cell.warning_counts})
    words = filter(None, map(config.registry.warnings.get, codes))
    board = Board(
        cells=placed,
        breakdown=tuple(
            dressed(cell)
            for n, field in enumerate(fields)
            for cell in _breakdown(groups, field, n, steps, chosen)
        ),
        raw_means=raw_means,
        unscored=(*unscored, *sets.unscored),
        models=(*(one.model for one in sources if one.model not in steps), *steps),
        titles={name: _title(name, [*placed, *raw_means], config) for name in shown},
        intervals=intervals,
        metrics=chosen,
        warning_words={one.code: f"{one.meaning} {one.remedy}" for one in words},
        warnings=announce([*warnings, *_split_rankings(placed)]),
    )
    return Standings(
        board=board,
        rows=found.rows,
        case_of=found.case_of,
        groups=groups,
        contests=contests,
        fields=fields,
        config=config,
    )


def _summaries(
    sources: Sequence[ModelRun], declared: str | Mapping[str, str] | None, config: Config
) -> tuple[list[Cell], set[str]]:
    """The historical cells, and the names of metrics in them that are not installed."""
    registry, cells, missing = config.registry, [], set()
    scale_of = declared_scales(sources, declared, registry)
    for source in sources:
        for suite, name, mean in read_summary(source.summary_file) if source.summary_file else ():
            if source.metrics and name not in source.metrics:
                continue
            metric = registry.metrics.get(name)
            if metric is None:
                missing.add(name)
            elif metric.scores:
                scale = scale_of.get(source)
                cells.append(historical_cell(source, suite, metric, mean, scale, registry))
    return cells, missing


def _restrict(groups: dict[GroupKey, list[VideoScores]]) -> list[Unscored]:
    """Keep the cases that a whole group has. Return the series that are left with none."""
    emptied = []
    for key, members in list(groups.items()):
        if shared := common_cases(members):
            groups[key] = [one.only(shared) for one in members]
        else:
            reason = "no case was scored for all of the models"
            emptied += [Unscored(one.model, *key[:2], reason) for one in groups.pop(key)]
    return emptied


def _setting_notes(series: VideoScores, config: Config) -> Iterator[str]:
    """Say where the command's settings do not fit what the run measured."""
    method = series.method
    asked = config.component("policy", series.scale.metric, method.policy).name
    if asked != method.policy:
        yield f"The settings ask for the policy {asked}, which needs `worldatlas score` again."
    origin = config.calibration.get(series.metric)
    backend = origin.get("backend") if isinstance(origin, dict) else None
    if series.scale.changes and backend not in (None, method.backend):
        yield f"The ranges were calibrated on the backend {backend}, not on {method.backend}."


def _ordered(keys: Iterable[GroupKey], chosen: Sequence[str]) -> list[GroupKey]:
    statuses = ("official", "diagnostic", UNKNOWN)
    return sorted(keys, key=lambda k: (k[0], place_of(k[1], chosen), statuses.index(k[2].status)))


def _contests(
    groups: Mapping[GroupKey, Sequence[VideoScores]],
    summaries: Iterable[Cell],
    chosen: Sequence[str],
    confidence: float,
    *,
    rank_summaries: bool,
) -> Iterator[Contest]:
    historical: dict[GroupKey, list[Cell]] = {}
    for cell in summaries:
        historical.setdefault(key_of(cell), []).append(cell)
    for key in _ordered({**groups, **historical}, chosen):
        ranked, aside = historical.get(key, []), list[Cell]()
        if key[2].status == UNKNOWN or not rank_summaries:
            ranked, aside = aside, ranked
        found = contest(groups.get(key, ()), ranked, confidence)
        yield attrs.evolve(found, cells=[*found.cells, *aside])


def _by_step(cells: Iterable[Cell], steps: Mapping[str, Step]) -> list[Cell]:
    by_model = {cell.model: cell for cell in cells}
    return [cell for model, cell in by_model.items() if model not in steps] + [
        attrs.evolve(by_model[model], step=step.number)
        for model, step in steps.items()
        if model in by_model
    ]


def _breakdown(
    groups: Mapping[GroupKey, Sequence[VideoScores]],
    field: str,
    index: int,
    steps: Mapping[str, Step],
    chosen: Sequence[str],
) -> Iterator[Cell]:
    for key in _ordered(groups, chosen):
        splits = [one.split(lambda row: row.strata[index] or NO_LABEL) for one in groups[key]]
        for label in sorted(set().union(*splits), key=label_order):
            found = contest([parts[label] for parts in splits if label in parts])
            for cell in _by_step(found.cells, steps):
                yield attrs.evolve(cell, stratum=(field, label))


def _split_rankings(cells: Iterable[Cell]) -> Iterator[str]:
    methods = Counter(key[:2] for key in {key_of(cell) for cell in cells if cell.rank})
    for (suite, metric), count in sorted(methods.items()):
        if count > 1:
            yield f"{suite}, {metric}: results of {count} different methods are ranked apart."


def _without_interval(cell: Cell) -> Cell:
    notes = tuple(note for note in cell.notes if not _ON_INTERVALS.fullmatch(note))
    return attrs.evolve(cell, interval=None, notes=notes)


def _title(metric: str, entries: Iterable[Cell | RawMean], config: Config) -> str:
    first, *others = {one.title for one in entries if one.metric == metric}
    return (config.registry.metrics[metric].title or metric) if others else first
