"""Joins the parts of a job into one run: shards on disk, or the ranks of a process group."""

import itertools
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .._contract.errors import UsageError
from .._contract.results import Row
from .._engine.job import UNNAMED, default_model
from .._engine.plugins import installed_plugins
from .._engine.registry import Registry
from .._engine.sets.video_sets import with_distances
from .._io.cases import stated_case
from .._io.files import write_atomically
from .._io.inputs.selection import NUMBERED
from .._io.media import natural_order
from .._io.notices import log, some
from .._io.runs.run import BY_METRIC, INFO_FILE, Run, read_run
from .._io.runs.run_folder import RunFolder, kept_files

_GAP = "no shard has this sample"


def merge(shards: Sequence[Path | str], out: Path | str, *, overwrite: bool = False) -> Run:
    """Write one run from the folders of a job's shards.

    A sample that no shard has becomes a failed row. Of one that several have, the first row
    without a failure is kept. Both are reported as warnings.
    """
    runs = [read_run(folder) for folder in shards]
    _check_one_job(runs, Path(out))
    first = runs[0]
    sample_ids = first.info["job"]["sample_ids"]
    found: dict[str, list[tuple[Run, Row]]] = {sample_id: [] for sample_id in sample_ids}
    for run in runs:
        for row in run.rows:
            found.setdefault(row.sample_id, []).append((run, row))  # Its video may be gone.
    _report("Gap", "in no shard", [name for name, rows in found.items() if not rows])
    _report("Overlap", "in several shards", [name for name, rows in found.items() if rows[1:]])
    chosen = {n: min(rows, key=lambda pair: pair[1].failed) for n, rows in found.items() if rows}
    job = {"inputs": first.info["job"]["inputs"], "limit": first.info["job"]["limit"]}
    merged = Run(
        model=first.model,
        rows=tuple(chosen[n][1] if n in chosen else Row(sample_id=n, error=_GAP) for n in found),
        folder=Path(out),
        reference=_real_videos(runs),
        info={
            **first.info,
            "complete": True,
            "job": job | {"shard": None},
            **_union(runs, "weights", "methods"),
            "merged_from": [
                {"shard": r.info["job"]["shard"], "device": r.info["device"]} for r in runs
            ],
        },
    )
    merged = with_distances(merged, Registry(installed_plugins()))
    return _write(merged, chosen.values(), Path(out), overwrite)


def gather(
    run: Run | None, *, out: Path | str | None = None, overwrite: bool = False, group: Any = None
) -> Run:
    """Join the runs of all ranks under `torch.distributed`. Each rank calls it, and gets the whole.

    A rank that had no clips passes None. A clip that a sampler gave to two ranks counts once.
    Each rank gives `score` the whole reference, or its own part of it.
    The first rank of `group` writes the folder `out`. Outside a process group there is one rank.
    """
    parts, rank = [run], 0
    distributed = sys.modules.get("torch.distributed")  # Whoever has a process group imported it.
    if distributed and distributed.is_available() and distributed.is_initialized():
        parts, rank = [None] * distributed.get_world_size(group), distributed.get_rank(group)
        distributed.all_gather_object(parts, run, group)
    runs = [part for part in parts if part is not None]
    if not runs:
        raise UsageError("There is nothing to gather: no rank has a run.")
    if other := _differing_method(runs):
        raise UsageError(f"The ranks differ in their {other}.")
    chosen = _each_once(runs, len(parts))
    named = {one.model for one in runs} - {UNNAMED}
    model = named.pop() if len(named) == 1 else default_model(out) if out else UNNAMED
    inputs = sorted({name for one in runs for name in one.info["job"]["inputs"]})
    info = {
        **runs[0].info,
        "model": model,
        "job": runs[0].info["job"] | {"inputs": inputs, "shard": None},
        **_union(runs, *BY_METRIC),
    }
    rows = tuple(row for _, row in chosen)
    whole = Run(model=model, rows=rows, info=info, reference=_real_videos(runs))
    whole = with_distances(whole, Registry(installed_plugins()))
    return _write(whole, chosen, Path(out), overwrite) if out and rank == 0 else whole


def _each_once(runs: Sequence[Run], ranks: int) -> list[tuple[Run, Row]]:
    """Tell the clips that a sampler repeats, to fill every batch, from clips that share an id.

    Ranks that count from the same start have the same ids, as far as the shortest goes. Padding
    does that only to a data set of one batch, and then the prompts show it.
    """
    found: dict[str, tuple[Run, Row]] = {}
    repeats = []
    for run in runs:
        for row in run.rows:
            _, first = found.setdefault(row.sample_id, (run, row))
            if first.video_sha256 != row.video_sha256:
                repeats.append((row.sample_id, _given(first), _given(row)))
    ids = sorted(({row.sample_id for row in run.rows} for run in runs), key=len)
    counted = len(repeats) >= ranks and all(a <= b for a, b in itertools.pairwise(ids))
    clashes = [
        name
        for name, first, second in repeats
        if first != second or re.fullmatch(rf"{NUMBERED}\d+", name) or (counted and not first)
    ]
    if clashes:
        raise UsageError(
            f"Several ranks have different clips with the same id: {some(clashes)}. Give each "
            "clip an id that is unique in the whole data set."
        )
    return [found[name] for name in sorted(found, key=natural_order)]


def _given(row: Row) -> str:
    stated = stated_case(row)
    return stated.case + stated.prompt if stated else ""


def _real_videos(runs: Sequence[Run]) -> tuple[Row, ...]:
    """Each once. Of one that several parts have, a row without a failure is kept."""
    rows = sorted((row for run in runs for row in run.reference), key=lambda row: not row.failed)
    found = {(row.sample_id, row.video_sha256 or ""): row for row in rows}
    return tuple(found[key] for key in sorted(found))


def _union(runs: Sequence[Run], *parts: str) -> dict[str, dict[str, Any]]:
    return {
        part: {metric: value for run in runs for metric, value in run.info[part].items()}
        for part in parts
    }


def _differing_method(runs: Sequence[Run]) -> str | None:
    methods: dict[str, str] = {}
    for run in runs:
        for name, method in run.info["methods"].items():
            if methods.setdefault(name, method) != method:
                return f"settings or weights for {name}"
    return None


def _write(merged: Run, sources: Iterable[tuple[Run, Row]], out: Path, overwrite: bool) -> Run:
    with RunFolder(out, merged.info, overwrite) as folder:
        for run, row in sources:
            for name in kept_files(*row.metrics.values()):
                if run.folder and (run.folder / name).is_file():
                    write_atomically(folder.path / name, (run.folder / name).read_bytes())
        return folder.finish(merged)


def _check_one_job(runs: Sequence[Run], out: Path) -> None:
    if not runs:
        raise UsageError("There is nothing to merge: no shard was given.")
    for index, run in enumerate(runs):
        assert run.folder is not None
        if not run.info.get("job", {}).get("shard"):
            raise UsageError(f"{run.folder} is not a shard: it was scored without --shard.")
        lacking = {*BY_METRIC, "inputs", "limit", "sample_ids"} - {*run.info, *run.info["job"]}
        if lacking:
            raise UsageError(f"{run.folder / INFO_FILE} is damaged: it lacks `{min(lacking)}`.")
        if run.folder.resolve() == out.resolve():
            raise UsageError(f"--out {out} is one of the shards. Choose another folder.")
        differences = {
            "model": run.model != runs[0].model,
            "samples": run.info["job"]["sample_ids"] != runs[0].info["job"]["sample_ids"],
            "reference": run.info.get("reference") != runs[0].info.get("reference"),
            "metrics": run.info["settings"].keys() != runs[0].info["settings"].keys(),
        }
        if other := _differing_method(runs[: index + 1]):
            differences[other] = True
        if differing := [what for what, differs in differences.items() if differs]:
            raise UsageError(
                f"{run.folder} and {runs[0].folder} are not shards of one job: they differ in "
                f"their {differing[0]}."
            )


def _report(title: str, problem: str, sample_ids: Sequence[str]) -> None:
    if sample_ids:
        log.warning(
            "%s: %d of the samples are %s: %s", title, len(sample_ids), problem, some(sample_ids, 5)
        )
