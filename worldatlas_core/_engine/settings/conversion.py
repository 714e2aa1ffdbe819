"""Converts settings to the types of a component's fields, refusing what does not fit."""

import math
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

import attrs
import cattrs

from ..._contract.components import field_type, init_fields
from ..._contract.errors import UsageError
from ..._contract.samples import locate
from .assignments import Setting

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_origin: Callable[[Any], Any] = typing.get_origin
_converter = cattrs.Converter(detailed_validation=False)


@_converter.register_structure_hook
def _text(value: Any, _: type) -> str:
    if not isinstance(value, str | Path):
        raise ValueError("it must be text")
    return str(value)


@_converter.register_structure_hook
def _truth(value: Any, _: type) -> bool:
    if str(value).strip().lower() not in _TRUTH:
        raise ValueError("it must be true or false")
    return _TRUTH[str(value).strip().lower()]


@_converter.register_structure_hook
def _whole_number(value: Any, _: type) -> int:
    try:
        return int(str(value))
    except ValueError:
        raise ValueError("it must be a whole number") from None


@_converter.register_structure_hook
def _number(value: Any, _: type) -> float:
    try:
        number = float(str(value))
    except ValueError:
        raise ValueError("it must be a number, with a point before any decimals") from None
    if not math.isfinite(number):
        raise ValueError("it must be finite")
    return number


def _choice(value: Any, literal: Any) -> Any:
    options = typing.get_args(literal)
    for option in options:
        if str(value).strip().lower() == str(option).lower():
            return option
    raise ValueError(f"it must be one of {', '.join(map(str, options))}")


def _sequence(value: Any, hint: Any) -> Any:
    if isinstance(value, str):
        value = [part.strip(" '\"") for part in value.strip("[]() ").split(",") if part.strip()]
    if not isinstance(value, list | tuple):
        raise ValueError("it must be a list")
    container, hints = typing.get_origin(hint), typing.get_args(hint)
    if container is list or hints[-1] is ...:
        hints = hints[:1] * len(value)
    if len(value) != len(hints):
        raise ValueError(f"it must be a list of {len(hints)} values")
    return container(map(_converter.structure, value, hints))


_converter.register_structure_hook_func(lambda hint: _origin(hint) is Literal, _choice)
_converter.register_structure_hook_func(lambda hint: _origin(hint) in (list, tuple), _sequence)


def convert(key: str, setting: Setting, hint: Any) -> Any:
    """The value of `setting` as a `hint`. Empty text clears a setting that may be None."""
    if setting.value in ("", None) and type(None) in typing.get_args(hint):
        return None
    if {Path, str} <= set(typing.get_args(hint)):  # A file or folder if there is one, else a name.
        path = convert(key, setting, Path)
        return path if path.exists() or isinstance(setting.value, Path) else setting.value
    try:
        value = _converter.structure(setting.value, hint)
    except (TypeError, ValueError) as error:
        raise _refusal(key, setting, error) from None
    if isinstance(value, Path):
        return locate(value, setting.file.parent if setting.file else Path())
    return value


def configure(cls: type[T], table_name: str, table: Mapping[str, Setting]) -> T:
    """Make a `cls` from those keys of the table that it has fields for."""
    fields = init_fields(cls)
    given = {key: setting for key, setting in table.items() if key in fields}
    values = {
        key: convert(f"{table_name}.{key}", setting, field_type(cls, fields[key]))
        for key, setting in given.items()
    }
    try:
        return cls(**values)
    except (TypeError, ValueError) as error:
        culprit = next((key for key in given if _refused(cls, key, values[key])), None)
        if culprit is None:
            raise UsageError(f"Bad settings for {table_name}: {error.args[0]}.") from None
        raise _refusal(f"{table_name}.{culprit}", given[culprit], error) from None


def _refused(cls: type, key: str, value: Any) -> bool:
    try:
        attrs.evolve(cls(), **{key: value})
    except (TypeError, ValueError):
        return True
    return False


def _refusal(key: str, setting: Setting, error: Exception) -> UsageError:
    return UsageError(f"Bad value {setting.value!r} for `{key}`{setting.where}: {error.args[0]}.")
