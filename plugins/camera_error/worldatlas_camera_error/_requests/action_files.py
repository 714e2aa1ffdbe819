"""Finding the record of the actions that a model was given."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Sample, SampleError

from .._text_files import MIB, parse_json, read_json, read_lines, read_text
from .actions import ACTION_KEYS, CONDITION_TABLES, COUNT_KEYS, clean_keys, first_of
from .game_logs import is_game_record
from .records import Record, beside, find_record, listing

BENCHMARK_SUITES = {"image_static", "image_dynamic", "video_static", "video_dynamic", "memory_loop"}
_PINNED_REQUEST = "retained_video_camera_intent_v1"
_HOLD_ACTIONS = {*ACTION_KEYS, *CONDITION_TABLES}
_GAME_KEYS = re.compile(r'"camera" *: *\[|"(keyboard|mouse)" *: *\{')

NO_REQUEST = "no camera motion was requested: give a `camera_path`, `actions`, or an action file"


@attrs.frozen
class Payload:
    """A JSON object that may contain actions. It is empty if the sample has none."""

    values: Mapping[str, Any] = attrs.Factory(dict)
    source: str = ""
    passed_over: tuple[str, ...] = ()
    """Action files that are missing, or whose JSON is not an object."""
    broken_line: str = ""
    """The first unreadable line of the generation records, if the sample has a good one."""
    as_benchmark: bool = True
    """False if the benchmark would not have found it."""

    @property
    def has_actions(self) -> bool:
        return not _HOLD_ACTIONS.isdisjoint(self.values)

    @property
    def game_log(self) -> list[Any]:
        """Its actions, if they are a game's records of keys and mouse."""
        items = first_of(self.values, *ACTION_KEYS)
        return items if isinstance(items, list) and any(map(is_game_record, items)) else []

    def require_objects(self) -> None:
        """Raise `SampleError` if an action file was passed over."""
        if self.passed_over:
            raise SampleError(f"{self.passed_over[0]} is missing, or is not a JSON object")


def find_payload(sample: Sample) -> Payload:
    """Take the actions in the sample's row, or else those in the files around its video."""
    # The benchmark reads no `actions` in its manifests, and no logs.
    benchmarks = sample.suite in BENCHMARK_SUITES and sample.items("camera_path")
    if not benchmarks and (in_row := _in_row(sample)).has_actions:
        return in_row
    if sample.path is None or sample.fields.get("sample_id_policy") == _PINNED_REQUEST:
        return Payload()
    video = sample.path.absolute()
    stem = video.name if video.is_dir() else video.stem
    in_files = _in_files(sample, video, stem)
    if benchmarks or in_files.has_actions:
        return in_files
    for path in _sidecars(video.parent, stem, "_actions.jsonl", ".actions.jsonl"):
        return _from_file(path)
    for path in _sidecars(video.parent, stem, ".jsonl"):
        # This name is also that of manifests and captions.
        first = next(filter(str.strip, read_lines(path, MIB)), "").lower()
        other_request = sample.items("camera_path") or sample.items("gt_poses")
        if _GAME_KEYS.search(first) or not (other_request or '"prediction_path"' in first):
            return _from_file(path)
    return in_files


def _in_row(sample: Sample) -> Payload:
    named = sample.fields.get("actions")
    is_file = isinstance(named, str | Path) and str(named).lower().endswith((".json", ".jsonl"))
    if is_file and (path := sample.file("actions")):
        return _from_file(path)
    values = {
        key: [
            item.tolist() if isinstance(item, np.ndarray | np.generic) else item for item in items
        ]
        for key in ("actions", *CONDITION_TABLES, *COUNT_KEYS, "key_order")
        if (items := sample.items(key))
    }
    return Payload(values, "the sample's own fields", as_benchmark=False)


def _from_file(path: Path) -> Payload:
    content = _lines(path) if path.suffix.lower() == ".jsonl" else read_json(path)
    values = clean_keys(content) if isinstance(content, dict) else {"actions": content}
    payload = Payload(values, path.name, as_benchmark=False)
    if not (content and payload.has_actions):
        raise SampleError(f"{path.name} contains no actions")
    return payload


def _lines(path: Path) -> list[Any]:
    lines = enumerate(read_text(path).split("\n"), 1)
    return [parse_json(line, f"{path.name}, line {n}") for n, line in lines if line.strip()]


def _in_files(sample: Sample, video: Path, stem: str) -> Payload:
    """Look beside the video, in the root of the predictions, then in the generation records."""
    root = video.parent.parent if video.parent.name in BENCHMARK_SUITES else video.parent
    passed_over: list[str] = []
    for folder in dict.fromkeys([video.parent, root]):
        for path in _sidecars(folder, stem, "_actions.json", ".actions.json"):
            if isinstance(content := read_json(path), dict):
                return Payload(clean_keys(content), path.name, tuple(passed_over))
            passed_over.append(path.name)

    record, broken = find_record(sample, video, stem, root)
    if record is None:
        if broken:
            raise SampleError(f"{broken} is not a JSON object, and may be this video's record")
        return Payload(passed_over=tuple(passed_over))
    payload = _from_record(record, video)
    return attrs.evolve(
        payload, passed_over=(*passed_over, *payload.passed_over), broken_line=broken
    )


def _from_record(record: Record, video: Path) -> Payload:
    """The actions that a record contains or points to override its own keys."""
    for key in ("action_alignment", "action_payload"):
        if isinstance(inner := record.get(key), dict):
            return Payload(record | clean_keys(inner), f"generation_records.{key}")
    payload = Payload(record, "generation_records")
    if not record.get("action_spec_path"):
        return payload
    path = beside(video.resolve().parent, record["action_spec_path"])
    if path.is_file() and isinstance(content := read_json(path), dict):
        return Payload(record | clean_keys(content), path.name)
    return payload if payload.has_actions else attrs.evolve(payload, passed_over=(path.name,))


def _sidecars(folder: Path, stem: str, *endings: str) -> list[Path]:
    """The ending may be in any letter case."""
    files = listing(folder)
    found = (path for ending in endings for path in files.get(f"{stem}{ending}".lower(), ()))
    return [path for path in found if path.name.startswith(stem)]
