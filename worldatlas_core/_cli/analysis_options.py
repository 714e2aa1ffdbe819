"""What the commands that read finished runs have in common."""

import json
from typing import Any

import click


def _scales(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> Any:
    if len(values) == 1 and "=" not in values[0]:
        return values[0]
    if not all("=" in value for value in values):
        raise click.BadParameter("give one SCALE for all summaries, or RUN=SCALE for each")
    return dict(value.rsplit("=", 1) for value in values)


metrics = click.option("--metrics", metavar="A,B", help="Only these metrics, in this order.")
names = click.option(
    "--name",
    "names",
    metavar="RUN=NAME",
    multiple=True,
    help="Show this model, given by its name or folder, as NAME. May be repeated.",
)
intervals = click.option(
    "--intervals/--no-intervals", default=True, help="Show the 95% intervals, or leave them out."
)
by = click.option(
    "--by",
    metavar="A,B",
    multiple=True,
    callback=lambda _, __, values: [field for value in values for field in value.split(",")],
    help="Also rank by each value of these columns of the manifest, such as style or seed.",
)
common = click.option("--common", is_flag=True, help="Only the cases that all models have.")
summary_scale = click.option(
    "--summary-scale",
    metavar="[RUN=]SCALE",
    multiple=True,
    callback=_scales,
    help="The scale of a run that has only a summary: `linear` (the leaderboard's) or the name "
    "of another normalization. May be repeated.",
)


def print_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))
