"""Options that several commands share."""

from pathlib import Path

import click

from .._contract.errors import UsageError


def _names(_: click.Context, __: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else [name.strip() for name in value.split(",") if name.strip()]


def _assignments(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> dict[str, str]:
    """Split each `KEY=VALUE`. The value stays text until the key's type is known."""
    settings = {}
    for assignment in typed:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not `{assignment}`.")
        settings[key] = value.strip()
    return settings


path = click.Path(path_type=Path)

inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=path)
runs = click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=path)
metrics = click.option(
    "--metrics",
    metavar="A,B",
    callback=_names,
    help="These metrics, or `all`. Without it, the default ones run.",
)
profile = click.option(
    "--profile", metavar="NAME", help="`embedded` (the default; no weights) or `official`."
)
policies = click.option(
    "--policies",
    metavar="NAME",
    help="`strict`, `benchmark` or a plugin's.  [default: `strict`, or `benchmark` in the "
    "official profile]",
)
config = click.option("--config", metavar="FILE", type=path, help="Settings in a TOML file.")
settings = click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_assignments,
    help="One setting, such as frames.start=4. May be repeated.",
)
camera_path = click.option(
    "--camera-path",
    metavar="A,B",
    callback=_names,
    help="The moves requested of samples that have no request of their own.",
)
predictions = click.option(
    "--predictions", metavar="DIR", type=path, help="Where a manifest's videos are, by sample id."
)
limit = click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(min=1),
    help="Only N samples, chosen by id: the same for every model.",
)
workers = click.option(
    "--workers",
    metavar="N",
    type=click.IntRange(min=1),
    callback=lambda _, __, count: count or "auto",
    help="Score in N processes.  [default: one for each core, or for each GPU]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the run in --out.")
