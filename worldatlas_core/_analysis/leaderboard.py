"""`leaderboard`: the ranks of some runs, with the ways to print them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from .._engine.settings import Config
from .formats.csv import to_csv
from .formats.latex import to_latex
from .formats.markdown import to_markdown
from .formats.table import Table
from .reading.collecting import collector_paused
from .reading.display_names import Names
from .reading.model_runs import RunLike
from .tables.rankings import leaderboard_tables
from .tables.records import cell_records, model_records
from .tables.wide import wide_tables
from .verdicts.ranking import Board, standings


class Leaderboard(Board):
    """Scores of some models, with the ways to print them."""

    def to_csv(self, *, wide: bool = False) -> str:
        """What `--csv` prints. `wide` gives one row a model, and one column a metric."""
        return to_csv(model_records(self) if wide else cell_records(self))

    def to_markdown(self, *, wide: bool = False) -> str:
        """What `--markdown` prints."""
        tables = wide_tables(self) if wide else leaderboard_tables(self)
        return to_markdown([*tables, *self._warned()])

    def to_latex(self) -> str:
        """What `--latex` prints: a booktabs table with one row a model."""
        table, *rest = wide_tables(self)
        return to_latex(table, [*self._warned(), *rest])

    def _warned(self) -> list[Table]:
        return [Table(title="Warnings", notes=self.warnings)] if self.warnings else []


@collector_paused()
def leaderboard(
    runs: RunLike | Iterable[RunLike],
    *,
    metrics: str | Iterable[str] | None = None,
    names: Names = None,
    intervals: bool = True,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    by: str | Iterable[str] = (),
    common: bool = False,
    summary_scale: str | Mapping[str, str] | None = None,
) -> Leaderboard:
    """Score each video of the runs from its raw measurement, aggregate, and rank the models.

    `metrics` keeps only those, in that order. `config` and `settings` may choose normalizations,
    aggregations and `METRIC.seeds`. `by` names columns of the manifest to break the scores down by.
    `names` maps a model's name, or its run's path, to the name to show.
    `common` keeps only the cases that all models have.
    `summary_scale` declares the scale of runs that have only a summary: of all, or by model.
    """
    configured = Config(file=config, overrides=settings)
    board = standings(
        runs,
        configured,
        metrics=metrics,
        names=names,
        intervals=intervals,
        by=by,
        common=common,
        summary_scale=summary_scale,
    ).board
    return Leaderboard(**attrs.asdict(board, recurse=False))
