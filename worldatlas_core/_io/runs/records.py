"""Rows as flat records, for a data frame or a spreadsheet."""

from collections.abc import Iterable
from typing import Any

from ..._contract.results import Result, Row
from ..benchmark.suites import ROW_FIELDS
from ..inputs.records import column_name
from ..plain_data import is_finite

_LEADING = ("model", "sample_id", "suite")
_TRAILING = ("prediction_path", "error")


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


def _finite(value: Any) -> Any:
    return value if is_finite(value) else None
