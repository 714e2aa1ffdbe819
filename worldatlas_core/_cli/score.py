"""`worldatlas score`."""

import re
from pathlib import Path
from typing import Any

import click

from . import options


@click.command("score", short_help="Score one model's videos.")
@options.inputs
@click.option(
    "--out", metavar="DIR", type=options.path, help="The run folder.  [default: runs/MODEL]"
)
@click.option("--model", metavar="NAME", help="[default: the name of --out, or else of the input]")
@options.metrics
@options.profile
@options.policies
@options.config
@options.settings
@options.camera_path
@options.predictions
@options.limit
@options.workers
@click.option("--executor", metavar="NAME", help="Where to run, such as `ray` with its plugin.")
@click.option("--shard", metavar="I/N", help="Only one of N parts; `merge` joins them.")
@options.overwrite
def command(
    inputs: tuple[Path, ...], out: Path | None, model: str | None, executor: str | None, **rest: Any
) -> None:
    """Score each INPUT: a video, a folder of videos or of frames, or a manifest (.jsonl, .csv).

    The same command resumes a run that was stopped. The exit status is 1 if any result failed
    and 2 if the job could not start.
    """
    from .._engine.scoring import default_model, score
    from .._engine.workers.machine import claim_process
    from .._io.inputs.subsets import Shard
    from .run_summary import print_run

    claim_process()
    if out is None:
        model = model or default_model(rest["predictions"] or inputs[0])
        out = Path("runs", re.sub(r"[^\w.-]+", "_", model).strip(".") or "_")
        if rest["shard"]:
            shard = Shard.parse(rest["shard"])
            out = out.with_name(f"{out.name}.shard-{shard.index}-of-{shard.count}")
    if executor:
        rest["settings"]["run.executor"] = executor
    try:
        run = score(list(inputs), out=out, model=model, progress=True, **rest)
    except KeyboardInterrupt:
        again = "The same command" + (" without --overwrite" if rest["overwrite"] else "")
        raise KeyboardInterrupt(f"Finished videos are kept. {again} goes on from here.") from None
    print_run(run)
    raise SystemExit(1 if run.failed else 0)
