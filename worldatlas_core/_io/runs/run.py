"""Reads a run folder, whether ours or the upstream benchmark's."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import attrs

from ..._contract.errors import UsageError
from ..._contract.results import Row
from ..files import open_text, read_json
from ..notices import log
from .parsing import check_info, parse_row
from .records import distance_scalars, records, scalars

FORMAT_VERSION = 1
ROWS_FILE = "per_sample_scores.jsonl"
SUMMARY_FILE = "per_metric_summary.json"
INFO_FILE = "run.json"
REFERENCE_FILE = "reference_features.jsonl"

BY_METRIC = ("settings", "methods", "device", "weights", "unavailable")
"""The parts of `run.json` that have an entry for each metric."""


@attrs.frozen(kw_only=True)
class Run:
    """One model's results."""

    model: str
    rows: tuple[Row, ...] = attrs.field(repr=False)
    folder: Path | None = None
    info: Mapping[str, Any] = attrs.field(factory=dict, repr=False)
    """The content of `run.json`. Empty for a folder of the upstream benchmark."""
    reference: tuple[Row, ...] = attrs.field(default=(), repr=False)
    """The real videos that its set metrics were measured against."""

    @property
    def failed(self) -> bool:
        """Whether any result failed. `not_applicable` is no failure."""
        sets = (one for suite in self.info.get("distances", {}).values() for one in suite.values())
        return any(row.failed for row in self.rows) or any("error" in one for one in sets)

    def records(self) -> list[dict[str, Any]]:
        """A flat record for each video, as `pandas.DataFrame` takes them.

        It has `model`, `sample_id`, the manifest's fields and, for each metric, its score from 0
        to 1 (or else its raw value), `METRIC.raw`, `METRIC.status` and `METRIC.warnings`.
        """
        return records((self.model, row) for row in self.rows)

    def scalars(self) -> dict[str, float]:
        """Numbers for `wandb.log` or TensorBoard.

        `METRIC` is the mean over cases of the score from 0 to 1, or else of the raw value, if any
        was measured. `METRIC.failed` and `failed` count failures, and `videos` the rows. `motion`
        is in diagonals a second. Outside the suite `custom`, names start with `SUITE/`.
        A set metric has its distance, and `METRIC.low`, `.high`, `.floor` and `.videos` with it.
        """
        own = scalars(self.rows, self.info.get("settings") or {})
        return own | dict(distance_scalars(self.info.get("distances", {})))

    def summary(self) -> dict[str, dict[str, float]]:
        """The mean of `normalized` over measured results, by suite and metric."""
        scores: dict[str, dict[str, list[float]]] = {}
        for row in self.rows:
            for name, result in row.metrics.items():
                if result.measured and result.normalized is not None:
                    scores.setdefault(row.suite, {}).setdefault(name, []).append(result.normalized)
        return {
            suite: {name: round(fmean(values), 4) for name, values in metrics.items()}
            for suite, metrics in scores.items()
        }


def read_run(folder: Path | str) -> Run:
    """Read a folder that `score` or the upstream benchmark wrote."""
    folder = Path(folder)
    if not (folder / ROWS_FILE).is_file():
        raise UsageError(f"{folder} is not a run folder: it has no {ROWS_FILE}.")
    info = read_info(folder)
    if info.get("complete", True):
        rows = tuple(row for _, row in read_rows(folder / ROWS_FILE))
        if len(rows) < (expected := sum(info.get("row_counts", {}).values())):
            log.warning("%s has only %d of its %d rows.", folder / ROWS_FILE, len(rows), expected)
    else:
        rows = tuple(read_unfinished(folder / ROWS_FILE).values())
    model, real = info.get("model", folder.resolve().name), tuple(read_reference(folder))
    return Run(model=model, rows=rows, folder=folder, info=info, reference=real)


def read_reference(folder: Path) -> Iterator[Row]:
    """Yield the rows of the real videos, if the run has any."""
    if not (path := folder / REFERENCE_FILE).is_file():
        return
    if read_info(folder).get("complete", True):
        yield from (row for _, row in read_rows(path))
    else:
        yield from read_unfinished(path).values()


def read_info(folder: Path) -> dict[str, Any]:
    """The content of `run.json`, or nothing if the folder has none."""
    path = folder / INFO_FILE
    if not path.is_file():
        return {}
    info = read_json(path)
    if not isinstance(info, dict) or "format_version" not in info:
        raise UsageError(f"{path} has no format_version, so worldatlas did not write it.")
    if info["format_version"] != FORMAT_VERSION:
        raise UsageError(
            f"{path} has format_version {info['format_version']!r}, and this worldatlas-core "
            f"reads version {FORMAT_VERSION}. Upgrade it."
        )
    try:
        return check_info(info)
    except ValueError as error:
        raise UsageError(f"{path} is damaged: {error}.") from None


def read_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Yield each row with its line number. A malformed one is an error that gives both."""
    with open_text(path) as file:
        for number, line in enumerate(file.buffer, start=1):  # orjson decodes faster.
            if not line.isspace():
                try:
                    yield number, parse_row(line)
                except UnicodeDecodeError:
                    raise
                except ValueError as error:
                    raise UsageError(f"{path}, line {number}: malformed row: {error}.") from None


def read_unfinished(path: Path) -> dict[str, Row]:
    """The latest row of each sample in a file that a job may have been killed while writing."""
    rows = {}
    for line in path.read_bytes().splitlines():
        try:
            row = parse_row(line)
        except ValueError:
            continue
        rows[row.sample_id] = row
    return rows
