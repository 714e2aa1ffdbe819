"""Finding the record of the actions that a model was given."""

import functools
import time
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Sample, SampleError

from .._text_files import parse_json, read_json, read_text
from .actions import CONDITION_TABLES, COUNT_KEYS, clean

_SUITE_FOLDERS = {"image_static", "image_dynamic", "video_static", "video_dynamic", "memory_loop"}
_PINNED_REQUEST = "retained_video_camera_intent_v1"
_HOLD_ACTIONS = {"actions", "action_seq", "native_actions", *CONDITION_TABLES}
_CLOCK_TICK_NS = 2 * 10**9

IN_ROW = "the sample's own fields"
NO_REQUEST = "no camera motion was requested: give a `camera_path`, `actions`, or an action file"


@attrs.frozen
class Payload:
    """A JSON object that may hold actions. It is empty if the sample has none."""

    values: Mapping[str, Any] = attrs.Factory(dict)
    source: str = ""
    passed_over: tuple[str, ...] = ()
    """Action files whose JSON is not an object."""
    broken_line: str | None = None
    """The first unreadable line of the generation records, if the sample has a good one."""

    def require_objects(self) -> None:
        """Raise `SampleError` if an action file was passed over."""
        if self.passed_over:
            raise SampleError(f"{self.passed_over[0]} is not a JSON object with `actions`")


def find_payload(sample: Sample) -> Payload:
    """Take the actions in the files around the video, or else those that the sample holds."""
    in_files = _in_files(sample)
    return in_files if in_files.values.keys() & _HOLD_ACTIONS else _in_row(sample) or in_files


def _in_row(sample: Sample) -> Payload | None:
    if sample.suite in _SUITE_FOLDERS and sample.items("camera_path"):
        return None  # The benchmark reads no `actions` in its manifests.
    values = {
        key: [
            item.tolist() if isinstance(item, np.ndarray | np.generic) else item for item in items
        ]
        for key in ("actions", *CONDITION_TABLES, *COUNT_KEYS, "key_order")
        if (items := sample.items(key))
    }
    return Payload(values, IN_ROW) if values.keys() & _HOLD_ACTIONS else None


def _in_files(sample: Sample) -> Payload:
    """Look beside the video, in the root of the predictions, then in its generation records."""
    if sample.path is None or sample.fields.get("sample_id_policy") == _PINNED_REQUEST:
        return Payload()
    video = sample.path.absolute()
    stem = video.name if video.is_dir() else video.stem
    root = video.parent.parent if video.parent.name in _SUITE_FOLDERS else video.parent
    passed_over: list[str] = []
    for folder in dict.fromkeys([video.parent, root]):
        for path in _sidecars(folder, stem):
            content = read_json(path)
            if isinstance(content, dict):
                return Payload(_clean_keys(content), str(path), tuple(passed_over))
            passed_over.append(str(path))

    files = [_read_records(path, *_stamp(path)) for path in _listing(root).records]
    broken = [line for file in files for line in file.broken]
    record = next(
        (file.by_name[n] for n in (sample.id, stem) for file in files if n in file.by_name), None
    )
    if record is None:
        if broken:
            raise SampleError(f"{broken[0]} is not a JSON object, and may be this video's record")
        return Payload(passed_over=tuple(passed_over))
    source = "generation_records"
    if isinstance(alignment := record.get("action_alignment"), dict):
        record, source = record | _clean_keys(alignment), f"{source}.action_alignment"
    return Payload(record, source, tuple(passed_over), next(iter(broken), None))


def _clean_keys(values: dict[str, Any]) -> dict[str, Any]:
    """Let `Actions` stand for `actions`, unless both are there."""
    return {clean(key): value for key, value in values.items()} | values


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise SampleError(f"cannot read {path}: {error.strerror}") from None
    return status.st_mtime_ns, status.st_size


@attrs.frozen
class _Listing:
    sidecars: Mapping[tuple[str, str], Path]
    """By the video's stem and the ending in lower case."""
    records: tuple[Path, ...]


_ENDINGS = ("_actions.json", ".actions.json")


def _sidecars(folder: Path, stem: str) -> list[Path]:
    sidecars = _listing(folder).sidecars
    return [sidecars[stem, ending] for ending in _ENDINGS if (stem, ending) in sidecars]


def _listing(folder: Path) -> _Listing:
    """A folder of thousands of videos is listed once, unless it may still be changing."""
    if not folder.is_dir():
        return _Listing({}, ())
    modified, _ = _stamp(folder)
    settled = time.time_ns() - modified > _CLOCK_TICK_NS
    return (_list_folder if settled else _list_folder.__wrapped__)(folder, modified)


@functools.lru_cache(maxsize=16)
def _list_folder(folder: Path, modified: int) -> _Listing:
    sidecars, records = {}, []
    for path in sorted(folder.iterdir()):
        name = path.name.lower()
        if name.startswith("generation_records") and name.endswith(".jsonl"):
            records.append(path)
        for ending in _ENDINGS:
            if name.endswith(ending):
                sidecars[path.name[: -len(ending)], ending] = path
    return _Listing(sidecars, tuple(records))


@attrs.frozen
class _Records:
    by_name: dict[str, dict[str, Any]] = attrs.Factory(dict)
    """Each record under its sample's id and under the stem of its video."""
    broken: list[str] = attrs.Factory(list)


@functools.lru_cache(maxsize=1024)
def _read_records(path: Path, modified: int, size: int) -> _Records:
    records = _Records()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = parse_json(line, str(path))
        except SampleError:
            record = None
        if not isinstance(record, dict):
            records.broken.append(f"{path}, line {number}")
            continue
        record = _clean_keys(record)
        # A Windows path is split at slashes of either kind.
        video = PureWindowsPath(str(record.get("prediction_path") or ""))
        for name in filter(None, [str(record.get("sample_id") or "").strip(), video.stem]):
            records.by_name.setdefault(name, record)
    return records
