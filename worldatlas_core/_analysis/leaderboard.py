"""Ranks models, each suite, metric and method apart."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from .._engine.settings import Config
from .analysis_result import AnalysisResult, announce
from .benchmark.summaries import UNKNOWN, declared_scales, historical_cell, read_summary
from .cells import Cell, RawMean, key_of, make_cells, make_raw_mean, ranked, stillness
from .comparability import Scales
from .fairness import different_conditions, different_videos, mixed_conditions
from .model_runs import ModelRun, RunLike, open_model_runs
from .motion import strict_advice
from .rescoring import Unscored, collect, not_installed
from .strata import NO_LABEL, field_names, label_order
from .video_scores import Case, GroupKey, VideoScores, common_ids, group

__all__ = ["Cell", "Leaderboard", "Standings", "leaderboard", "standings"]


@attrs.frozen(kw_only=True)
class Leaderboard(AnalysisResult):
    """Scores of some models. Cells that may be ranked together follow one another, best first."""

    cells: tuple[Cell, ...]
    breakdown: tuple[Cell, ...] = ()
    """The same for each value of the fields asked for."""
    raw_means: tuple[RawMean, ...] = ()
    """Metrics that are informative and not ranked."""
    unscored: tuple[Unscored, ...] = ()
    models: tuple[str, ...] = ()
    """In the order in which their runs were given."""
    titles: Mapping[str, str] = attrs.Factory(dict)
    """Each metric's name in a paper."""
    warning_words: Mapping[str, str] = attrs.Factory(dict)
    """What each code in a cell's `warning_counts` means, and what to do."""

    @property
    def diagnostic(self) -> bool:
        """Whether any number is not comparable with the published leaderboard."""
        entries: list[Cell | RawMean] = [*self.cells, *self.raw_means]
        return any(one.status == "diagnostic" for one in entries)

    def to_csv(self, *, wide: bool = False) -> str:
        """What `--csv` prints. `wide` gives one row a model, and one column a metric."""
        from .formats import to_csv

        return to_csv(self, wide=wide)

    def to_markdown(self, *, wide: bool = False) -> str:
        """What `--markdown` prints."""
        from .formats import to_markdown

        return to_markdown(self, wide=wide)

    def to_latex(self) -> str:
        """What `--latex` prints: a booktabs table with one row a model."""
        from .latex import to_latex

        return to_latex(self)


@attrs.frozen(kw_only=True)
class Standings:
    """A leaderboard with the per-video scores behind it."""

    board: Leaderboard
    cases: Mapping[ModelRun, Mapping[str, Sequence[Case]]]
    """Every row of each run, by suite."""
    groups: Mapping[GroupKey, Sequence[VideoScores]]
    config: Config


def leaderboard(
    runs: RunLike | Iterable[RunLike],
    *,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    by: str | Iterable[str] = (),
    common: bool = False,
    summary_scale: str | Mapping[str, str] | None = None,
) -> Leaderboard:
    """Score each video of the runs from its raw measurement, aggregate, and rank the models.

    `config` and `settings` may choose normalizations and aggregations. `by` names columns of the
    manifest to break the scores down by. `common` keeps only the videos that all models have.
    `summary_scale` declares the scale of runs that have only a summary: of all, or by model.
    """
    configured = Config(file=config, overrides=settings)
    return standings(runs, configured, by=by, common=common, summary_scale=summary_scale).board


def standings(
    runs: RunLike | Iterable[RunLike],
    config: Config,
    *,
    by: str | Iterable[str] = (),
    common: bool = False,
    summary_scale: str | Mapping[str, str] | None = None,
) -> Standings:
    fields = field_names(by)
    sources = open_model_runs(runs)
    summaries, missing = _summaries(sources, summary_scale, config)
    found = collect(sources, Scales(config), by=fields)
    groups, unscored = group(found.series), found.unscored
    if common:
        unscored += _restrict(groups)
    warnings = [*found.warnings, *not_installed(missing)]
    summarized = {cell.model for cell in summaries}
    warnings += [
        f"{source.model} has no results that can be shown."
        for source in sources
        if source.summary_file and source.model not in summarized
    ]
    for members in groups.values():
        warnings += [*different_videos(members), *mixed_conditions(members)]
        warnings += different_conditions(members)
    cells = [
        attrs.evolve(cell, notes=(*cell.notes, *_setting_notes(one, config)))
        for members in groups.values()
        for one, cell in zip(members, make_cells(members), strict=True)
    ]
    placed = _place(cells + summaries, rank_summaries=not common)
    raw_means = tuple(make_raw_mean(one) for one in found.series if not one.scale.ranked)
    shown = {cell.metric for cell in placed} | {mean.metric for mean in raw_means}
    codes = sorted({code for cell in placed for code in cell.warning_counts})
    words = filter(None, map(config.registry.warnings.get, codes))
    board = Leaderboard(
        cells=placed,
        breakdown=tuple(
            cell for n, field in enumerate(fields) for cell in _breakdown(groups, field, n)
        ),
        raw_means=raw_means,
        unscored=tuple(unscored),
        models=tuple(source.model for source in sources),
        titles={name: config.registry.metrics[name].title or name for name in sorted(shown)},
        warning_words={one.code: f"{one.meaning} {one.remedy}" for one in words},
        warnings=announce([*warnings, *_split_rankings(placed), *_still_leaders(placed)]),
    )
    return Standings(board=board, cases=found.cases, groups=groups, config=config)


def _summaries(
    sources: Sequence[ModelRun], declared: str | Mapping[str, str] | None, config: Config
) -> tuple[list[Cell], set[str]]:
    """The historical cells, and the names of metrics in them that are not installed."""
    registry, cells, missing = config.registry, [], set()
    scale_of = declared_scales(sources, declared, registry)
    for source in sources:
        for suite, name, mean in read_summary(source.summary_file) if source.summary_file else ():
            metric = registry.metrics.get(name)
            if metric is None:
                missing.add(name)
            elif metric.scores:
                scale = scale_of.get(source)
                cells.append(historical_cell(source, suite, metric, mean, scale, registry))
    return cells, missing


def _restrict(groups: dict[GroupKey, list[VideoScores]]) -> list[Unscored]:
    """Keep the videos that a whole group has. Return the series that are left with none."""
    emptied = []
    for key, members in list(groups.items()):
        if shared := common_ids(members):
            groups[key] = [one.only(sorted(shared)) for one in members]
        else:
            reason = "no video was scored for all of the models"
            emptied += [
                Unscored(model=one.model, suite=one.suite, metric=one.metric, reason=reason)
                for one in groups.pop(key)
            ]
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


def _place(cells: Iterable[Cell], *, rank_summaries: bool = True) -> tuple[Cell, ...]:
    """Order the cells by suite, metric and method, and rank those of each method."""
    groups: dict[GroupKey, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(key_of(cell), []).append(cell)
    standing = ("official", "diagnostic", UNKNOWN)
    placed: list[Cell] = []
    for key in sorted(groups, key=lambda key: (key[0], key[1], standing.index(key[2].status))):
        aside = [
            cell
            for cell in groups[key]
            if cell.evidence == "historical" and (cell.status == UNKNOWN or not rank_summaries)
        ]
        placed += ranked(cell for cell in groups[key] if cell not in aside) + aside
    return tuple(placed)


def _breakdown(
    groups: Mapping[GroupKey, Sequence[VideoScores]], field: str, index: int
) -> Iterator[Cell]:
    by_label: dict[str, list[Cell]] = {}
    for members in groups.values():
        splits = [one.split(lambda case: case.strata[index] or NO_LABEL) for one in members]
        for label in set().union(*splits):
            made = make_cells([parts[label] for parts in splits if label in parts])
            labelled = (attrs.evolve(cell, stratum=(field, label)) for cell in made)
            by_label.setdefault(label, []).extend(labelled)
    cells = [
        cell for label in sorted(by_label, key=label_order) for cell in _place(by_label[label])
    ]
    yield from sorted(cells, key=lambda cell: (cell.suite, cell.metric))


def _still_leaders(cells: Sequence[Cell]) -> Iterator[str]:
    """A sentence for each model that leads others while it moves little."""
    sizes = Counter(key_of(cell) for cell in cells if cell.rank)
    led: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        if cell.rank == 1 and cell.moves_little and sizes[key_of(cell)] > 1:
            led.setdefault((cell.suite, cell.model), []).append(cell)
    for (suite, model), own in led.items():
        yield (
            f"{suite}: {model} leads on {' and '.join(cell.metric for cell in own)}, but it "
            f"{stillness(own[0])}, and stillness flatters such scores. "
            + strict_advice(own[0].policy)
        )


def _split_rankings(cells: Iterable[Cell]) -> Iterator[str]:
    methods = Counter(key[:2] for key in {key_of(cell) for cell in cells if cell.rank})
    for (suite, metric), count in sorted(methods.items()):
        if count > 1:
            yield f"{suite}, {metric}: results of {count} different methods are ranked apart."
