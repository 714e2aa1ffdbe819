"""A manifest's fields into a row, and rows out as flat records or as numbers to log."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..._contract.errors import SampleError
from ..._contract.results import Result, Row
from ..._contract.samples import NO_SUITE, Sample
from ..benchmark.suites import ROW_FIELDS
from ..cases import GIVEN, stated_in
from ..inputs.records import column_name
from ..plain_data import digest, is_finite, plain
from .case_values import case_values, cases_of
from .motion import run_motion

_NOT_KEPT = {"sample_id", "suite", "prediction_path", "reference_path", *ROW_FIELDS}
_LONGEST_LIST = 32
"""Items of a manifest's list that a row repeats: a camera path, and not a pose for each frame."""
_LEADING = ("model", "sample_id", "suite")
_TRAILING = ("prediction_path", "error")


def manifest_row(sample: Sample) -> Row:
    """The part of a row that comes from the manifest."""
    given = {name: value for name, value in sample.fields.items() if value is not None}
    copied: dict[str, Any] = {name: str(given[name]) for name in ROW_FIELDS if name in given}
    with contextlib.suppress(SampleError):  # Only the report would miss it.
        if reference := sample.file("reference_path"):
            copied["reference_path"] = str(reference)
    own = {name: v for name, v in given.items() if name not in _NOT_KEPT and _fits_a_cell(v)}
    unkept = [given[name] for name in GIVEN if name in given and not _fits_a_cell(given[name])]
    if unkept and stated_in(given).prompt:
        with contextlib.suppress(TypeError):  # The metric that reads it says what is wrong.
            arrays = [np.asarray(one) if hasattr(one, "shape") else one for one in unkept]
            own[GIVEN[-1]] = digest(arrays)[:8]
    video = str(sample.path) if sample.path else None
    return Row(
        sample_id=sample.id, suite=sample.suite, prediction_path=video, fields=plain(own), **copied
    )


def _fits_a_cell(value: object) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    simple = str | int | float | np.number | np.bool_ | Path
    return len(items) <= _LONGEST_LIST and all(isinstance(item, simple) for item in items)


def manifest_columns(row: Row) -> dict[str, Any]:
    """What the manifest said of the video: the benchmark's fields, then its own."""
    standard = {name: value for name in ROW_FIELDS if (value := getattr(row, name)) is not None}
    return standard | {column_name(name): value for name, value in row.fields.items()}


def records(rows: Iterable[tuple[str, Row]]) -> list[dict[str, Any]]:
    """A record for each model's row. All have the same keys, with None for what is absent."""
    found = []
    described: dict[str, None] = {}
    measured: dict[str, dict[str, None]] = {}
    for model, row in rows:
        record = {"model": model, "sample_id": row.sample_id, "suite": row.suite}
        own = {"prediction_path": row.prediction_path, "error": row.error}
        for name, result in row.metrics.items():
            columns = _result_columns(name, result)
            measured.setdefault(name, {}).update(dict.fromkeys(columns))
            own |= columns
        manifest = manifest_columns(row)
        described.update(dict.fromkeys(manifest))
        found.append((record | own, manifest))
    results = [*(column for columns in measured.values() for column in columns), *_TRAILING]
    taken = {*_LEADING, *results}
    heads = {name: f"manifest.{name}" if name in taken else name for name in described}
    blank = dict.fromkeys([*_LEADING, *heads.values(), *results])
    return [
        blank | record | {heads[name]: value for name, value in manifest.items()}
        for record, manifest in found
    ]


def _result_columns(name: str, result: Result) -> dict[str, Any]:
    raw = result.raw if result.measured else None
    score = result.normalized if result.measured else None
    # In the benchmark's own rows, which name no policy, a missing score is a failure.
    if score is None and result.policy and not isinstance(raw, dict):
        score = _finite(raw)
    parts = {key: _finite(part) for key, part in raw.items()} if isinstance(raw, dict) else None
    columns = {
        name: score,
        f"{name}.raw": _finite(raw) if parts is None else parts,
        f"{name}.status": result.eligibility_status,
        f"{name}.warnings": " ".join(map(str, result.warnings)),
        f"{name}.error": result.error,
    }
    if "motion" in result.details:
        columns[f"{name}.motion"] = _finite(result.details["motion"])
    return columns | {f"{name}.raw.{key}": part for key, part in (parts or {}).items()}


def scalars(rows: Sequence[Row], settings: Mapping[str, Any]) -> dict[str, float]:
    found: dict[str, float] = {}
    for suite in dict.fromkeys(row.suite for row in rows):
        own = _suite_scalars([row for row in rows if row.suite == suite], settings)
        found |= {name if suite == NO_SUITE else f"{suite}/{name}": value for name, value in own}
    return found | {"videos": len(rows), "failed": sum(row.failed for row in rows)}


def distance_scalars(distances: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, float]]:
    """From the entry `distances` of `run.json`."""
    for suite, metrics in distances.items():
        for name, one in metrics.items():
            low, high = one.get("interval") or (None, None)
            parts = {"": one.get("value"), ".low": low, ".high": high, ".videos": one.get("videos")}
            parts[".floor"] = (one.get("floor") or {}).get("value")
            key = name if suite == NO_SUITE else f"{suite}/{name}"
            yield from ((key + part, value) for part, value in parts.items() if value is not None)


def _suite_scalars(rows: Sequence[Row], settings: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    case_of = cases_of(rows)
    for name in dict.fromkeys(name for row in rows for name in row.metrics):
        results = [
            (case_of[row.sample_id], row.metrics[name]) for row in rows if name in row.metrics
        ]
        official = all(one.eligibility_status == "official" for _, one in results if one.measured)
        values: dict[str, list[tuple[str, float]]] = {}
        for case, result in results:
            for key, value in _numbers(name, result):
                if is_finite(value):
                    values.setdefault(key, []).append((case, value))
        for key, own in values.items():
            yield key, fmean(case_values(own, settings.get(key) or {}, official=official))
        yield f"{name}.failed", sum(one.eligibility_status == "failed" for _, one in results)
    if (motion := run_motion(rows, case_of)) is not None:
        yield "motion", motion


def _numbers(name: str, result: Result) -> Iterator[tuple[str, Any]]:
    columns = _result_columns(name, result)
    yield name, columns[name]
    if columns[name] is None:
        yield from (item for item in columns.items() if item[0].startswith(f"{name}.raw."))


def _finite(value: Any) -> Any:
    return value if is_finite(value) else None
