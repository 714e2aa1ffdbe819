"""Checks stored rows and `run.json` against their types."""

import contextlib
import functools
import json
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

import cattrs
import orjson
from cattrs.gen import make_dict_structure_fn, override

from ..._contract.results import Result, Row
from ..._contract.samples import VideoInfo
from ..benchmark.reports import status_of
from ..benchmark.suites import ROW_FIELDS
from ..plain_data import is_finite


class _Job(TypedDict, total=False):
    inputs: list[str]
    limit: int | None
    shard: str | None
    sample_ids: list[str]
    camera_path: str | list[Any]


class _Reference(TypedDict):
    inputs: list[str]
    ids: str


class _Info(TypedDict, total=False):
    model: str
    complete: bool
    job: _Job
    frames: dict[str, Any]
    calibration: dict[str, Any]
    versions: dict[str, Any]
    settings: dict[str, dict[str, Any]]
    methods: dict[str, str]
    device: dict[str, Any]
    weights: dict[str, dict[str, Any]]
    unavailable: dict[str, str]
    row_counts: dict[str, int]
    reference: _Reference
    distances: dict[str, dict[str, dict[str, Any]]]


def _exactly(*kinds: type) -> Any:
    """A hook that checks a value, where cattrs would convert it."""

    def hook(value: Any, _: object = None) -> Any:
        if type(value) not in kinds:
            raise TypeError
        return value

    return hook


def _row_hook(*, detailed: bool) -> Callable[[Any, type], Row]:
    """A `detailed` hook is slower, and its errors have a place."""
    converter = cattrs.Converter(detailed_validation=detailed)
    # Other tools store text as a number, as in `"scene": 3`.
    converter.register_structure_hook(str | None, lambda value, _: str(value))
    converter.register_structure_hook(float, _exactly(int, float))
    mappings = (dict[str, Any], dict[str, str])
    converter.register_structure_hook_func(lambda hint: hint in mappings, _exactly(dict))
    # A run's videos are mostly of one format, so its rows share one record of that.
    video = functools.lru_cache(lambda text: converter.structure(orjson.loads(text), VideoInfo))
    converter.register_structure_hook(VideoInfo | None, lambda data, _: video(orjson.dumps(data)))
    converter.register_structure_hook(Result, _result)
    return make_dict_structure_fn(Row, converter, sample_id=override(struct_hook=_exactly(str)))


def _result(data: dict[str, Any], _: object) -> Result:
    """The benchmark writes null or empty text for what it lacks, and any data in `raw`."""
    details, policy = data.get("details") or {}, data.get("policy") or None
    score, error = data.get("normalized"), data.get("error") or None
    in_order = type(details.get("warnings") or []) is list and type(policy or "") is str
    if not in_order or (type(score) is str and not error):
        raise TypeError
    return Result(
        raw=data.get("raw"),
        normalized=score if is_finite(score) else None,
        backend=str(data.get("backend") or ""),
        details=details,
        protocol_name=str(data.get("protocol_name") or ""),
        eligibility_status=status_of(data),
        error=error and str(error),
        policy=policy,
        normalization=data.get("normalization"),
        variant=str(data.get("variant") or ""),
    )


_QUICK_ROW, _DETAILED_ROW = _row_hook(detailed=False), _row_hook(detailed=True)

_INFO = cattrs.Converter()
for _kind in (str, int, bool):
    _INFO.register_structure_hook(_kind, _exactly(_kind))
_INFO.register_structure_hook(str | list[Any], _exactly(str, list))
_INFO.register_structure_hook_func(lambda hint: hint == dict[str, Any], _exactly(dict))


@contextlib.contextmanager
def _naming_the_place() -> Iterator[None]:
    try:
        yield
    except cattrs.BaseValidationError as error:
        place = cattrs.transform_error(error)[0].partition("@ $.")[2]
        raise ValueError(f"`{place}` is missing, or not as worldatlas writes it") from None


def check_info(info: dict[str, Any]) -> dict[str, Any]:
    """Return the content of `run.json`, or raise `ValueError`."""
    with _naming_the_place():
        _INFO.structure(info, _Info)
    return info


def parse_row(line: str | bytes) -> Row:
    """Make a row from a line of JSON, or raise `ValueError`."""
    data = _loads(line)
    if not isinstance(data, dict):
        raise ValueError("it must be a JSON object")
    given = {key: one for key, one in data.items() if one or (one == 0 and key in ROW_FIELDS)}
    given["sample_id"] = data.get("sample_id")
    if isinstance(metrics := given.get("metrics"), dict) and None in metrics.values():
        given["metrics"] = {name: one for name, one in metrics.items() if one is not None}
    try:
        return _QUICK_ROW(given, Row)
    except Exception:
        with _naming_the_place():
            return _DETAILED_ROW(given, Row)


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
