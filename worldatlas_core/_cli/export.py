"""`worldatlas export`."""

from pathlib import Path

import click

from . import analysis_options, options, terminal


@click.command("export", short_help="Write one row a video, for pandas or a spreadsheet.")
@options.runs
@click.option(
    "--out", metavar="FILE", type=options.path, required=True, help="A .csv or .jsonl file."
)
@analysis_options.metrics
def command(runs: tuple[Path, ...], out: Path, metrics: str | None) -> None:
    """Write each video of each RUN as one row: its manifest's columns, then its results."""
    from .._analysis.export import export

    terminal.say(export(runs, out, metrics=metrics))
