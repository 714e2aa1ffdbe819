"""Joins the shards of a job into one run."""

from collections.abc import Sequence
from pathlib import Path

from .._contract.errors import UsageError
from .._contract.results import Row
from .._io.files import write_atomically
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
        info={
            **first.info,
            "complete": True,
            "job": job | {"shard": None},
            **{
                part: {metric: value for run in runs for metric, value in run.info[part].items()}
                for part in ("weights", "methods")
            },
            "merged_from": [
                {"shard": r.info["job"]["shard"], "device": r.info["device"]} for r in runs
            ],
        },
    )
    with RunFolder(Path(out), merged.info, overwrite) as folder:
        for run, row in chosen.values():
            assert run.folder is not None
            for name in kept_files(*row.metrics.values()):
                if (run.folder / name).is_file():
                    write_atomically(folder.path / name, (run.folder / name).read_bytes())
        return folder.finish(merged)


def _check_one_job(runs: Sequence[Run], out: Path) -> None:
    if not runs:
        raise UsageError("There is nothing to merge: no shard was given.")
    methods: dict[str, str] = {}
    for run in runs:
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
            "metrics": run.info["settings"].keys() != runs[0].info["settings"].keys(),
        }
        for name, method in run.info["methods"].items():
            differences[f"settings or weights for {name}"] = (
                methods.setdefault(name, method) != method
            )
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
