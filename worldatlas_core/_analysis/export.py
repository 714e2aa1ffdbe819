"""Writes every video's results as one table."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .._contract.errors import UsageError
from .._contract.results import Row
from .._engine.registry import Registry
from .._io.benchmark.reports import NOT_COMPARABLE, from_benchmark
from .._io.files import write_atomically
from .._io.notices import log
from .._io.plain_data import plain
from .._io.runs.records import records
from .._io.runs.run import ROWS_FILE
from .._io.sharing import shared_fields
from .formats.csv import to_csv
from .formats.table import Table
from .reading.choice import metric_names, require_metrics
from .reading.model_runs import ModelRun, RunLike, open_model_runs
from .verdicts.result import announce

_SUFFIXES = (".csv", ".jsonl")


def export(
    runs: RunLike | Iterable[RunLike],
    out: Path | str,
    *,
    metrics: str | Iterable[str] | None = None,
) -> Path:
    """Write a line for each video of the runs, as `Run.records` gives it, and return the path.

    The extension of `out` chooses CSV or JSON Lines. The scores are those that the runs store.
    `metrics` keeps only those, in that order.
    Absolute paths are cut down to their last name.
    """
    path = Path(out).expanduser()
    if path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"{path} must end in {' or '.join(_SUFFIXES)}, which chooses the format.")
    chosen = () if metrics is None else metric_names(metrics, Registry.load())
    sources = open_model_runs(runs, chosen)
    for source in sources:
        if source.summary_file is not None:
            raise UsageError(f"{source.location} has only a summary: exporting needs its rows.")
    _check_replaceable(path)
    warnings: list[str] = []
    table = list(map(shared_fields, records(_rows(sources, warnings))))
    if not table:
        raise UsageError("These runs have no rows to export.")
    require_metrics(chosen, [name for name in chosen if f"{name}.status" in table[0]])
    if path.suffix.lower() == ".csv":
        content = to_csv(Table.of_records(list(table[0]), table), numerals=True)
    else:
        content = "".join(f"{json.dumps(plain(record))}\n" for record in table)
    write_atomically(path, content.encode())
    announce(warnings)
    return path


def _check_replaceable(path: Path) -> None:
    """A manifest and a run's own rows have the same extensions, and must not be lost."""
    if path.name == ROWS_FILE or path.is_dir():
        raise UsageError(f"{path} cannot be replaced by an export. Choose another file.")
    if path.is_file() and path.stat().st_size:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            first = file.readline()
        if not (first.lstrip('{"').startswith("model") and ".status" in first):
            raise UsageError(f"{path} exists and is not an export. Choose another file.")


def _rows(sources: Sequence[ModelRun], warnings: list[str]) -> Iterator[tuple[str, Row]]:
    """Yield each row, and at the end add what a reader of the table must know to `warnings`."""
    methods: dict[str, set[tuple[object, ...]]] = {}
    upstream: dict[str, None] = {}
    diagnostic = False
    for source in sources:
        count = 0
        for _, row in source.rows():
            count += 1
            yield source.model, row
            for name, result in row.metrics.items():
                if result.measured:
                    method = (result.backend, result.policy, result.normalization, result.variant)
                    methods.setdefault(name, set()).add(tuple(map(str, method)))
                    diagnostic |= result.eligibility_status == "diagnostic"
                    if from_benchmark(result):
                        upstream[source.model] = None
        warnings += source.warnings()
        if count < (expected := sum(source.expected_counts().values())):
            warnings.append(f"{source.model} has only {count} of its {expected} rows.")
    warnings += [
        f"{model} is a report of the benchmark, whose stored scores need not be on the "
        "leaderboard's scale. Use the columns that end in .raw."
        for model in upstream
    ]
    warnings += [
        f"The column {name} mixes {len(found)} methods, whose scores do not compare."
        for name, found in methods.items()
        if len(found) > 1
    ]
    if diagnostic:
        log.info(NOT_COMPARABLE)
