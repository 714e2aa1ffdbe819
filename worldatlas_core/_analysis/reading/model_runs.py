"""Opens the runs that a command was given, and gives each a name of its own."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.errors import UsageError
from ..._contract.panels import Scored
from ..._contract.results import Result, Row
from ..._io.runs.run import (
    ROWS_FILE,
    SUMMARY_FILE,
    Run,
    read_info,
    read_reference,
    read_rows,
    read_unfinished,
)
from ..._io.sharing import shared_row

RunLike: TypeAlias = Run | Path | str
"""A run, its folder, or its file of rows or of means."""


@attrs.frozen(eq=False, kw_only=True)
class ModelRun:
    """One model's results. Rows in a file are read when asked for, and not kept."""

    model: str
    location: Path | None
    """The path as the user gave it. None for a run that was never written."""
    folder: Path | None
    info: Mapping[str, Any]
    rows_file: Path | None = None
    summary_file: Path | None = None
    """Set when there are no rows."""
    held_rows: tuple[Row, ...] = ()
    held_reference: tuple[Row, ...] = ()
    metrics: tuple[str, ...] = ()
    """If any were asked for, its rows have only those, in that order."""

    @property
    def complete(self) -> bool:
        return bool(self.info.get("complete", True))

    def rows(self) -> Iterator[tuple[int | None, Row]]:
        """Yield each row with its line, if that is known. Its messages name no folders."""
        rows: Iterable[tuple[int | None, Row]]
        if self.rows_file and self.complete:
            rows = read_rows(self.rows_file)
        else:
            held = read_unfinished(self.rows_file).values() if self.rows_file else self.held_rows
            rows = ((None, row) for row in held)
        if self.metrics:
            rows = ((line, _only(row, self.metrics)) for line, row in rows)
        return ((line, shared_row(row, self.info)) for line, row in rows)

    def reference(self) -> Iterable[Row]:
        """The rows of the real videos, for its set metrics."""
        return read_reference(self.rows_file.parent) if self.rows_file else self.held_reference

    def expected_counts(self) -> Mapping[str, int]:
        """How many rows each suite had when the run was finished, if that is known."""
        has_rows = self.complete and self.summary_file is None
        return self.info.get("row_counts", {}) if has_rows else {}

    def where(self, line: int | None, sample_id: str) -> str:
        """The place of a row, to start an error message with."""
        if line is None:
            return f"{self.rows_file or self.model}, sample `{sample_id}`"
        return f"{self.rows_file}, line {line}"

    def scored(self, row: Row, result: Result) -> Scored:
        """A result with the arrays that the run folder kept of it, but without frames."""
        return Scored(
            result=result,
            video=row.video,
            array=lambda key: self._kept_array(result.details.get(f"{key}_file")),
            frame=lambda index: None,
        )

    def _kept_array(self, name: object) -> NDArray[Any] | None:
        if self.folder is None or not isinstance(name, str):
            return None
        try:
            path = (self.folder / name).resolve()
            if not (path.is_relative_to(self.folder.resolve()) and path.is_file()):
                return None
            # Mapped, so that a damaged header cannot ask for more memory than the file has.
            return np.array(np.lib.format.open_memmap(path, mode="r"))
        except (OSError, ValueError, EOFError):
            return None

    def warnings(self) -> Iterator[str]:
        """Say why this may be less than the whole of a model's results."""
        if not self.complete:
            yield f"{self.model} is unfinished: only the videos scored so far are counted."
        if (self.info.get("job") or {}).get("shard"):
            yield f"{self.model} is one shard of a job. Join the shards with `worldatlas merge`."


def _only(row: Row, names: Iterable[str]) -> Row:
    return attrs.evolve(
        row, metrics={name: row.metrics[name] for name in names if name in row.metrics}
    )


def listed(runs: RunLike | Iterable[RunLike]) -> list[RunLike]:
    given = [runs] if isinstance(runs, Run | Path | str) else list(runs)
    if not given:
        raise UsageError("No run was given.")
    return given


def open_model_runs(
    runs: RunLike | Iterable[RunLike], metrics: tuple[str, ...] = ()
) -> list[ModelRun]:
    """Open each run. Those that share a model name get a part of their location added to it."""
    sources = [_open(run) for run in listed(runs)]
    namesakes: dict[str, list[Path]] = {}
    for source in sources:
        namesakes.setdefault(source.model, []).extend(filter(None, [source.location]))
    taken: set[str] = set()
    for index, source in enumerate(sources):
        name = source.model
        if source.location and (part := _telling_part(source.location, namesakes[name])):
            name = f"{name} ({part})"
        while name in taken:
            name = f"{name} #{index + 1}"
        taken.add(name)
        sources[index] = attrs.evolve(source, model=name, metrics=metrics)
    return sources


def _telling_part(path: Path, paths: Iterable[Path]) -> str:
    """For each other path, the last name in this one at which the two differ."""
    own = path.resolve().parts[:0:-1]
    places = {
        next((n for n, name in enumerate(own) if (name,) != other[n : n + 1]), None)
        for other in (one.resolve().parts[:0:-1] for one in paths)
    }
    return "/".join(own[n] for n in reversed(range(len(own))) if n in places)


def _open(run: RunLike) -> ModelRun:
    if isinstance(run, Run):
        return ModelRun(
            model=run.model,
            location=run.folder,
            folder=run.folder,
            info=run.info,
            held_rows=run.rows,
            held_reference=run.reference,
        )
    path = Path(run).expanduser()
    file = _results_file(path)
    standard = file.name in (ROWS_FILE, SUMMARY_FILE)
    info = read_info(file.parent) if standard else {}
    has_rows = file.suffix.lower() == ".jsonl"
    return ModelRun(
        model=str(info.get("model") or (file.parent.resolve().name if standard else file.stem)),
        location=path,
        folder=file.parent,
        info=info,
        rows_file=file if has_rows else None,
        summary_file=None if has_rows else file,
    )


def _results_file(path: Path) -> Path:
    if path.is_file() and path.suffix.lower() in (".jsonl", ".json"):
        return path
    for name in (ROWS_FILE, SUMMARY_FILE):
        if (path / name).is_file():
            return path / name
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    hint = f" The runs are inside it: give {path}/*." if any(path.glob(f"*/{ROWS_FILE}")) else ""
    raise UsageError(f"{path} is not a run folder: it has no {ROWS_FILE} or {SUMMARY_FILE}.{hint}")
