"""`worldatlas leaderboard`."""

from pathlib import Path
from typing import Any

import attrs
import click

from . import analysis_options, options, terminal


@click.command("leaderboard", short_help="Rank models, with intervals.")
@options.runs
@analysis_options.metrics
@analysis_options.names
@analysis_options.intervals
@options.config
@options.settings
@analysis_options.by
@analysis_options.common
@analysis_options.summary_scale
@click.option("--json", "layout", flag_value="json", help="Print JSON.")
@click.option("--csv", "layout", flag_value="csv", help="Print CSV.")
@click.option("--markdown", "layout", flag_value="markdown", help="Print Markdown.")
@click.option("--latex", "layout", flag_value="latex", help="Print a booktabs table, always wide.")
@click.option("--wide", is_flag=True, help="Only the table of all metrics, with its intervals.")
def command(runs: tuple[Path, ...], layout: str | None, wide: bool, **rest: Any) -> None:
    """Rank the model of each RUN: a folder that `score` or the upstream benchmark wrote.

    Models whose names differ only in a number at the end are listed by that step.

    Each video is scored again from its raw measurement, so --config and --set may choose another
    normalization or aggregation.
    """
    from .._analysis.leaderboard import leaderboard
    from .._analysis.tables.rankings import leaderboard_tables
    from .._analysis.tables.wide import wide_table, wide_tables

    if wide and layout == "json":
        raise click.UsageError("--wide goes with the terminal, --csv or --markdown, not --json.")
    board = leaderboard(runs, **rest)
    if layout == "json":
        analysis_options.print_json(board.to_dict())
    elif layout == "latex":
        click.echo(board.to_latex(), nl=False)
    elif layout:
        click.echo((board.to_csv if layout == "csv" else board.to_markdown)(wide=wide), nl=False)
    elif wide:
        terminal.print_tables(wide_tables(board, by_rank=True))
    else:
        # The intervals follow, with each ranking.
        overview = wide_table(attrs.evolve(board, intervals=False), by_rank=True)
        terminal.print_tables([overview, *leaderboard_tables(board, after_wide=True)])
