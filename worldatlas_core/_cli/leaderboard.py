"""`worldatlas leaderboard`."""

from pathlib import Path
from typing import Any

import click

from . import analysis_options, options, terminal


@click.command("leaderboard", short_help="Rank models, with intervals.")
@options.runs
@options.config
@options.settings
@analysis_options.by
@analysis_options.common
@analysis_options.summary_scale
@click.option("--json", "layout", flag_value="json", help="Print JSON.")
@click.option("--csv", "layout", flag_value="csv", help="Print CSV.")
@click.option("--markdown", "layout", flag_value="markdown", help="Print Markdown.")
def command(runs: tuple[Path, ...], layout: str | None, **rest: Any) -> None:
    """Rank the model of each RUN: a folder that `score` or the upstream benchmark wrote.

    Each video is scored again from its raw measurement, so --config and --set may choose another
    normalization or aggregation.
    """
    from .._analysis.formats import to_csv, to_markdown
    from .._analysis.leaderboard import leaderboard
    from .._analysis.text_tables import leaderboard_tables

    board = leaderboard(runs, **rest)
    if layout == "json":
        analysis_options.print_json(board.to_dict())
    elif layout:
        content = to_csv(board) if layout == "csv" else to_markdown(board)
        click.echo(terminal.text(content).plain, nl=False)
    else:
        analysis_options.print_tables(leaderboard_tables(board))
