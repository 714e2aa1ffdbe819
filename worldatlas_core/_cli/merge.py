"""`worldatlas merge`."""

from pathlib import Path

import click

from . import options


@click.command("merge", short_help="Join the shards of a job into one run.")
@click.argument("shards", metavar="SHARD...", nargs=-1, required=True, type=options.path)
@click.option("--out", metavar="DIR", required=True, type=options.path, help="The run folder.")
@options.overwrite
def command(shards: tuple[Path, ...], out: Path, overwrite: bool) -> None:
    """Join run folders that were scored with --shard, reporting gaps and overlaps.

    A sample that no shard has becomes a failed row, which makes the exit status 1.
    """
    from .._tools.merge import merge
    from .run_summary import print_runs

    run = merge(shards, out, overwrite=overwrite)
    print_runs([run])
    raise SystemExit(1 if run.failed else 0)
