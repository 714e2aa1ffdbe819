"""Writes a run folder so that a job can be killed at any moment and lose nothing finished.

Rows are appended as they come, each after the arrays that it names. Until `run.json` says
`complete`, the last row of a sample counts and a torn line is ignored. Finishing rewrites the
file in input order.
"""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import attrs
import filelock
import numpy as np
from numpy.typing import NDArray

from ..._contract.errors import UsageError, WorldAtlasError
from ..._contract.results import Result, Row
from ..files import slug, write_atomically
from ..notices import log
from ..plain_data import digest, plain, to_json
from .run import (
    BY_METRIC,
    FORMAT_VERSION,
    INFO_FILE,
    REFERENCE_FILE,
    ROWS_FILE,
    SUMMARY_FILE,
    Run,
    read_info,
    read_reference,
    read_unfinished,
)

EVIDENCE_FOLDER = "evidence"


def new_info(**content: Any) -> dict[str, Any]:
    """The content of `run.json` as it will be when the job has finished."""
    return {"format_version": FORMAT_VERSION, "complete": True, **plain(content)}


def earlier_info(folder: Path) -> dict[str, Any]:
    """The `run.json` of the job that the folder would resume, if there is one."""
    return read_info(folder) if (folder / ROWS_FILE).exists() else {}


def kept_files(*results: Result) -> Iterator[str]:
    """The arrays that results name, relative to their run folder."""
    for result in results:
        for key, value in result.details.items():
            if key.endswith("_file") and Path(str(value)).parent == Path(EVIDENCE_FOLDER):
                yield value


def _lines(rows: Iterable[Row]) -> bytes:
    return "".join(f"{to_json(row, allow_nan=False)}\n" for row in rows).encode()


class RunFolder:
    """A folder that one job holds. Entering it refuses a folder that is another job's."""

    def __init__(self, path: Path, info: Mapping[str, Any], overwrite: bool) -> None:
        self.path = path
        self._info = info
        self._overwrite = overwrite
        self._earlier: dict[str, Row] = {}
        self._begun = False
        self._lock = filelock.FileLock(path / ".lock", blocking=False)

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise UsageError(f"Another job is writing to {self.path}.") from None
        except OSError as error:
            raise UsageError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            if not self._overwrite and (difference := self._other_job()):
                raise UsageError(
                    f"{self.path} contains a different job: {difference}. Choose another --out, "
                    "or replace it with --overwrite."
                )
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._lock.release()
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise WorldAtlasError(
                f"The job stopped while writing to {self.path}: {error}. What was finished is "
                "kept, and the same command resumes from there."
            ) from error

    def _other_job(self) -> str | None:
        """Say how the folder's results differ from any that this job would bring up to date."""
        old, new = read_info(self.path), self._info
        if not old:
            foreign = [name for name in (ROWS_FILE, SUMMARY_FILE) if (self.path / name).exists()]
            return f"its {foreign[0]} comes from another tool" if foreign else None
        was, now = old.get("job", {}), new["job"]
        if old.get("model") != new["model"]:
            return f"its model is {old.get('model')}"
        if lost := [source for source in was.get("inputs", ()) if source not in now["inputs"]]:
            return f"it has results for {lost[0]}"
        if was.get("shard") != now["shard"]:
            return f"it is the shard {was['shard']}" if was.get("shard") else "it is not a shard"
        if (was.get("limit") or float("inf")) > (now["limit"] or float("inf")):
            return "it has more samples than --limit keeps"
        others = [metric for metric in old.get("settings", ()) if metric not in new["settings"]]
        unpaired = {"gt_start": None}
        if others and old.get("frames", {}) | unpaired != new["frames"] | unpaired:
            return f"it has results for {others[0]} on other frames"
        return None

    def resume(self, info: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Row]]:
        """Take the job's full `info`. Return it with the metrics that stay, and the old rows."""
        old = {} if self._overwrite else earlier_info(self.path)
        for metric, method in old.get("methods", {}).items():
            if metric not in info["settings"]:
                continue
            backend = info["settings"][metric].get("backend")
            if metric in info["unavailable"] and backend in (
                None,
                old.get("settings", {}).get(metric, {}).get("backend"),
            ):
                raise UsageError(
                    f"{self.path} has results of {metric} that would be replaced by failures, as "
                    "it cannot run now. Fix that, choose another --out, or pass --overwrite."
                )
            if info["methods"].get(metric) != method:
                log.warning("%s is scored again: its settings, weights or version changed.", metric)
        whole = {key: old[key] for key in ("reference",) if key in old} | dict(info)
        for part in BY_METRIC:
            stays = old.get(part, {}).items()
            whole[part] = {
                name: value
                for name, value in stays
                if name in info[part] or name not in info["settings"]
            } | info[part]
        self._info = whole
        self._earlier = read_unfinished(self.path / ROWS_FILE) if old else {}
        return whole, self._earlier

    def reusable(self, row: Row) -> dict[str, str]:
        """The fingerprint of each measured result whose arrays are whole."""
        return {
            name: fingerprint
            for name, fingerprint in row.fingerprints.items()
            if name in row.metrics
            and row.metrics[name].measured
            and all(map(self._is_whole, kept_files(row.metrics[name])))
        }

    def _is_whole(self, name: str) -> bool:
        try:
            np.load(self.path / name, allow_pickle=False)
        except Exception:  # Damage surfaces as nearly any error, and the remedy is the same.
            return False
        return True

    def _begin(self) -> None:
        """Mark the run as unfinished. Until then, a job that cannot start has changed nothing."""
        if self._begun:
            return
        if self._overwrite:
            (self.path / ROWS_FILE).unlink(missing_ok=True)
        self._write_reference(self.real_rows())
        self._write_json(INFO_FILE, {**self._info, "complete": False})
        (self.path / SUMMARY_FILE).unlink(missing_ok=True)
        write_atomically(self.path / ROWS_FILE, _lines(self._earlier.values()))
        self._begun = True

    def add(self, row: Row, arrays: Mapping[str, Mapping[str, NDArray[Any]]]) -> Row:
        """Store a row and its arrays. Return the row with the arrays' file names in `details`."""
        self._begin()
        results = dict(row.metrics)
        for metric, kept in arrays.items():
            # The fingerprint keeps a new array from replacing one that an older row still names.
            made_from = digest([row.sample_id, row.fingerprints[metric], metric])
            stem = f"{slug(row.sample_id)}.{made_from[:16]}"
            files = {key: f"{EVIDENCE_FOLDER}/{stem}.{slug(key)}.npy" for key in kept}
            for key, array in kept.items():
                buffer = io.BytesIO()
                np.save(buffer, array, allow_pickle=False)
                write_atomically(self.path / files[key], buffer.getvalue())
            named = {f"{key}_file": name for key, name in files.items()}
            results[metric] = attrs.evolve(results[metric], details=results[metric].details | named)
        row = attrs.evolve(row, metrics=results)
        self._append(ROWS_FILE, row)
        return row

    def add_real(self, row: Row) -> None:
        """Store the row of a video of the reference."""
        self._begin()
        self._append(REFERENCE_FILE, row)

    def real_rows(self) -> list[Row]:
        """Those that the folder holds, and that this job does not overwrite."""
        return [] if self._overwrite else list(read_reference(self.path))

    def _append(self, name: str, row: Row) -> None:
        with (self.path / name).open("ab") as file:
            file.write(_lines([row]))
            file.flush()
            os.fsync(file.fileno())

    def _write_reference(self, rows: Sequence[Row]) -> None:
        if rows:
            write_atomically(self.path / REFERENCE_FILE, _lines(rows))
        else:
            (self.path / REFERENCE_FILE).unlink(missing_ok=True)

    def finish(self, run: Run) -> Run:
        """Write the whole run. Return it with the row counts, by which a cut file shows."""
        self._begin()
        counts = dict(Counter(row.suite for row in run.rows))
        run = attrs.evolve(run, folder=self.path, info={**run.info, "row_counts": counts})
        write_atomically(self.path / ROWS_FILE, _lines(run.rows))
        self._write_reference(run.reference)
        self._write_json(SUMMARY_FILE, run.summary())
        self._write_json(INFO_FILE, run.info)
        wanted = {
            self.path / name for row in run.rows for name in kept_files(*row.metrics.values())
        }
        ours = f"{EVIDENCE_FOLDER}/*.{'[0-9a-f]' * 16}.*.npy"
        for pattern in (ours, f"{EVIDENCE_FOLDER}/.*.partial", f".{'[0-9a-f]' * 16}.partial"):
            for path in set(self.path.glob(pattern)) - wanted:
                path.unlink()
        return run

    def _write_json(self, name: str, content: Mapping[str, Any]) -> None:
        write_atomically(self.path / name, f"{to_json(content, indent=2)}\n".encode())
