"""A video's line in the benchmark's `generation_records*.jsonl`, and other files near a video."""

import functools
import os
import time
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, TypeAlias

import attrs

from worldatlas_core import Sample, SampleError

from .._text_files import parse_json, read_text, reading
from .actions import clean_keys

Record: TypeAlias = dict[str, Any]

_UNFINISHED = ("skipped_existing", "failed", "pending")
_LEVELS = 3
"""The benchmark looks in the video's folder and in the two above it."""
_CLOCK_TICK_NS = 2 * 10**9


def find_record(sample: Sample, video: Path, stem: str, root: Path) -> tuple[Record | None, str]:
    """The sample's record as the benchmark finds it, and the root's first unreadable line."""
    if sample.fields.get("sample_id_policy"):
        return _bound(sample.fields.get("prediction_binding"), video), ""
    resolved = video.resolve()
    near = [file for folder in resolved.parents[:_LEVELS] for file in _records_in(folder)]
    in_root = _records_in(root)
    for_sample = (
        [one for one in file.by_id.get(sample.id, ()) if one.get("suite") in (None, sample.suite)]
        for file in near
    )
    found = [
        *(file.by_path.get(resolved) for file in near),
        *(records[-1] for records in for_sample if records),
        *(file.by_name.get(name) for name in (sample.id, stem) for file in in_root),
    ]
    broken = next((file.broken[0] for file in in_root if file.broken), "")
    return next(filter(None, found), None), broken


def _bound(binding: Any, video: Path) -> Record | None:
    """A sample with an id policy has only the record in its binding. Its folder may have moved."""
    record = binding.get("generation_record") if isinstance(binding, dict) else None
    if not isinstance(record, dict):
        return None
    old_root, bound, spec = (
        Path(str(value or ""))
        for value in (
            *map(binding.get, ("predictions_root", "path")),
            record.get("action_spec_path"),
        )
    )
    if old_root.is_absolute() and spec.is_relative_to(old_root):
        moved = video.parent / os.path.relpath(spec, (old_root / bound).parent)
        return record | {"action_spec_path": os.path.normpath(moved)}
    return record


def listing(folder: Path) -> Mapping[str, list[Path]]:
    """The JSON files of a folder, by their names in lower case.

    A folder of thousands of videos is listed once, unless it may still be changing.
    """
    try:
        modified = folder.stat().st_mtime_ns
        settled = time.time_ns() - modified > _CLOCK_TICK_NS
        return (_list_folder if settled else _list_folder.__wrapped__)(folder, modified)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}


@functools.lru_cache(maxsize=16)
def _list_folder(folder: Path, modified: int) -> Mapping[str, list[Path]]:
    """All generation records are under the empty name, archived ones last."""
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir(), key=lambda path: (".archive." in path.name, path.name)):
        name = path.name.lower()
        if name.endswith((".json", ".jsonl")):
            is_record = name.startswith("generation_records") and name.endswith(".jsonl")
            files.setdefault("" if is_record else name, []).append(path)
    return files


@attrs.frozen
class _Records:
    by_path: dict[Path, Record] = attrs.Factory(dict)
    by_id: dict[str, list[Record]] = attrs.Factory(dict)
    by_name: dict[str, Record] = attrs.Factory(dict)
    """The first record under each sample's id, and under the stem of each video."""
    broken: list[str] = attrs.Factory(list)


def _records_in(folder: Path) -> list[_Records]:
    found = []
    for path in listing(folder).get("", ()):
        with reading(path):
            status = path.stat()
        found.append(_read_records(path, status.st_mtime_ns, status.st_size))
    return found


@functools.lru_cache(maxsize=1024)
def _read_records(path: Path, modified: int, size: int) -> _Records:
    records = _Records()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = parse_json(line, path.name)
        except SampleError:
            record = None
        if not isinstance(record, dict):
            records.broken.append(f"{path.name}, line {number}")
            continue
        record = clean_keys(record)
        if record.get("status") in _UNFINISHED:
            continue
        for video in filter(None, map(record.get, ("prediction_path", "output_path"))):
            records.by_path.setdefault(beside(path.parent, video), record)
        sample_id = str(record.get("sample_id") or "")
        records.by_id.setdefault(sample_id or str(record.get("case_id")), []).append(record)
        # A Windows path is split at slashes of either kind.
        stem = PureWindowsPath(str(record.get("prediction_path") or "")).stem
        for name in filter(None, [sample_id.strip(), stem]):
            records.by_name.setdefault(name, record)
    return records


def beside(folder: Path, named: Any) -> Path:
    """Resolve a path that a record names."""
    path = Path(str(named).replace("\0", ""))
    return Path(os.path.realpath(path.expanduser() if path.parts[:1] == ("~",) else folder / path))
