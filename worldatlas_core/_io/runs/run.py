"""Reads a run folder, whether ours or the upstream benchmark's."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import attrs
import orjson

from ..._contract.errors import UsageError
from ..._contract.results import Result, Row
from ..._contract.samples import NO_SUITE, VideoInfo
from ..benchmark.reports import status_of
from ..files import read_json, read_text
from ..notices import log
from ..plain_data import is_finite
from .records import records

FORMAT_VERSION = 1
ROWS_FILE = "per_sample_scores.jsonl"
SUMMARY_FILE = "per_metric_summary.json"
INFO_FILE = "run.json"

BY_METRIC = ("settings", "methods", "device", "weights", "unavailable")
"""The parts of `run.json` that have an entry for each metric."""

_INFO_SHAPE = {
    "model": str,
    "complete": bool,
    "frames": {},
    "calibration": {},
    "versions": {},
    "settings": {"*": {}},
    "methods": {"*": str},
    "device": {},
    "weights": {"*": {}},
    "unavailable": {"*": str},
    "row_counts": {"*": int},
    "job": {"inputs": [str], "limit": int | None, "shard": str | None, "sample_ids": [str]}
    | {"camera_path": str | list},
}
_TEXT_FIELDS = tuple(field.name for field in attrs.fields(Row) if field.type == str | None)


@attrs.frozen(kw_only=True)
class Run:
    """One model's results."""

    model: str
    rows: tuple[Row, ...] = attrs.field(repr=False)
    folder: Path | None = None
    info: Mapping[str, Any] = attrs.field(factory=dict, repr=False)
    """The content of `run.json`. Empty for a folder of the upstream benchmark."""

    @property
    def failed(self) -> bool:
        """Whether any result failed. `not_applicable` is no failure."""
        return any(row.failed for row in self.rows)

    def records(self) -> list[dict[str, Any]]:
        """A flat record for each video, as `pandas.DataFrame` takes them.

        It has `model`, `sample_id`, the manifest's fields and, for each metric, its score from 0
        to 1 (or else its raw value), `METRIC.raw`, `METRIC.status` and `METRIC.warnings`.
        """
        return records((self.model, row) for row in self.rows)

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
    return Run(model=info.get("model", folder.resolve().name), rows=rows, folder=folder, info=info)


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
    if part := _misshapen(info, _INFO_SHAPE, ""):
        raise UsageError(f"{path} is damaged: `{part[1:]}` is not as worldatlas writes it.")
    return info


def _misshapen(value: Any, shape: Any, place: str) -> str | None:
    """The place of the first part that does not fit `shape`. Parts may be absent."""
    if not isinstance(shape, dict | list):
        return None if isinstance(value, shape) else place
    if not isinstance(value, type(shape)):
        return place
    items = value.items() if isinstance(value, dict) else enumerate(value)
    shapes = shape if isinstance(shape, dict) else {"*": shape[0]}
    found = (
        _misshapen(v, shapes.get(k, shapes.get("*", object)), f"{place}.{k}") for k, v in items
    )
    return next(filter(None, found), None)


def read_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Yield each row with its line number. A malformed one is an error that gives both."""
    for number, line in enumerate(_lines(path), start=1):
        if not line.isspace():
            try:
                yield number, parse_row(_loads(line))
            except ValueError as error:
                raise UsageError(f"{path}, line {number}: malformed row: {error}.") from None


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", buffering=1 << 18) as file:
            yield from file
    except (UnicodeDecodeError, OSError):
        read_text(path)  # Fails likewise, in words for the user.
        raise


def read_unfinished(path: Path) -> dict[str, Row]:
    """The latest row of each sample in a file that a job may have been killed while writing."""
    rows = {}
    for line in path.read_bytes().splitlines():
        try:
            row = parse_row(_loads(line))
        except ValueError:
            continue
        rows[row.sample_id] = row
    return rows


def _loads(line: str | bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass  # Python writes NaN and lone surrogates, which strict JSON lacks.
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON at column {error.pos + 1}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parse_row(data: Any) -> Row:
    """Make a row from JSON data, or raise `ValueError`."""
    if not isinstance(data, dict) or not isinstance(data.get("sample_id"), str):
        raise ValueError("it needs a `sample_id` that is text")
    metrics = _object(data, "metrics")
    return Row(
        sample_id=data["sample_id"],
        suite=str(data.get("suite") or NO_SUITE),
        video=_parse_video(data["video"]) if data.get("video") else None,
        metrics={k: _parse_result(k, item) for k, item in metrics.items() if item is not None},
        fields=_object(data, "fields"),
        fingerprints=_object(data, "fingerprints"),
        **{key: str(value) for key in _TEXT_FIELDS if (value := data.get(key)) is not None},
    )


def _object(data: dict[str, Any], key: str) -> dict[str, Any]:
    value = data.get(key) or {}
    if not isinstance(value, dict):
        raise ValueError(f"`{key}` must be an object")
    return value


def _parse_video(data: Any) -> VideoInfo:
    try:
        video = VideoInfo(**{**data, "warnings": tuple(data.get("warnings", ()))})
        counts = (video.width, video.height, video.frame_count, video.source_frame_count)
        whole = isinstance(sum(counts, video.first_frame + video.stride), int)
        if whole and video.stride > 0 and (video.fps is None or is_finite(video.fps)):
            return video
    except (TypeError, AttributeError):
        pass
    raise ValueError("`video` is not as worldatlas writes it")


def _parse_result(name: str, data: Any) -> Result:
    if not isinstance(data, dict) or not isinstance(details := data.get("details") or {}, dict):
        raise ValueError(f"the result of {name} and its `details` must be objects")
    policy = data.get("policy")
    if not isinstance(details.get("warnings") or [], list) or not isinstance(policy or "", str):
        raise ValueError(f"in the result of {name}, `warnings` must be a list and `policy` text")
    error = data.get("error") or None
    normalized = data.get("normalized")
    if isinstance(normalized, str) and not error:
        raise ValueError(f"`normalized` of {name} must be a number or null, not text")
    return Result(
        raw=data.get("raw"),
        normalized=normalized if is_finite(normalized) else None,
        backend=str(data.get("backend") or ""),
        details=details,
        protocol_name=str(data.get("protocol_name") or ""),
        eligibility_status=status_of(data),
        error=error and str(error),
        policy=policy or None,
        normalization=data.get("normalization"),
        variant=str(data.get("variant") or ""),
    )
