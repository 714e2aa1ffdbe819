"""`worldatlas score`."""

import re
from pathlib import Path
from typing import Any

import click

from .._contract.errors import UsageError
from . import options


@click.command("score", short_help="Score one model's videos.")
@options.inputs
@click.option("--each", is_flag=True, help="Each INPUT is a model, with its run in --out/NAME.")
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
@click.option(
    "--gt-videos", metavar="DIR", type=options.path, help="Ground-truth videos, by id or case."
)
@click.option(
    "--case", metavar="REGEX", help="Its first group in an id is the case: what seeds share."
)
@click.option(
    "--reference",
    metavar="INPUT",
    type=options.path,
    help="Real videos, for scores of a whole set such as FVD.  [default: the ground truth]",
)
@options.limit
@options.workers
@click.option("--executor", metavar="NAME", help="Where to run, such as `ray` with its plugin.")
@click.option("--shard", metavar="I/N", help="Only one of N parts; `merge` joins them.")
@options.overwrite
def command(
    inputs: tuple[Path, ...],
    each: bool,
    out: Path | None,
    model: str | None,
    executor: str | None,
    **rest: Any,
) -> None:
    """Score each INPUT: a video, a folder of videos or of frames, or a manifest (.jsonl, .csv).

    The same command resumes a run that was stopped. The exit status is 1 if any result failed
    and 2 if the job could not start.
    """
    from .._engine.job import default_model, score
    from .._engine.workers.machine import claim_process
    from .._io.inputs.subsets import Shard
    from .._tools.sweep import score_each
    from .run_summary import print_runs

    claim_process()
    if each and (rest.pop("predictions") or model):
        raise UsageError(
            "With --each, every folder names a model and has its predictions. Leave out --model "
            "and --predictions, and list any manifest among the folders."
        )
    if out is None and not each:
        model = model or default_model(rest["predictions"] or inputs[0])
        out = Path("runs", re.sub(r"[^\w.-]+", "_", model).strip(".") or "_")
        if rest["shard"]:
            shard = Shard.parse(rest["shard"])
            out = out.with_name(f"{out.name}.shard-{shard.index}-of-{shard.count}")
    if executor:
        rest["settings"]["run.executor"] = executor
    try:
        if each:
            runs = score_each(inputs, out=out or "runs", progress=True, **rest)
        else:
            runs = [score(list(inputs), out=out, model=model, progress=True, **rest)]
    except KeyboardInterrupt:
        again = "The same command" + (" without --overwrite" if rest["overwrite"] else "")
        raise KeyboardInterrupt(f"Finished videos are kept. {again} resumes the job.") from None
    print_runs(runs, named=bool(rest["metrics"]))
    raise SystemExit(1 if any(run.failed for run in runs) else 0)
