"""Validators of settings, and the fields of a manifest's row that outrank them."""

import math
from typing import Any, TypeVar, cast

import attrs

from worldatlas_core import Sample, SampleError

T = TypeVar("T")


def positive(_: object, field: "attrs.Attribute[Any]", value: float | None) -> None:
    """Accept a finite number above zero, or no value."""
    if value is not None and not 0 < value < math.inf:
        raise ValueError(f"{field.name} must be a positive, finite number, not {value}")


def rising_range(_: object, field: "attrs.Attribute[Any]", value: tuple[float, float]) -> None:
    """Accept (low, high) for an error, which is never negative."""
    if not 0 <= value[0] < value[1] < math.inf:
        raise ValueError(f"{field.name} must be (low, high) with 0 <= low < high, not {value}")


def choice(options: tuple[str, ...]) -> Any:
    """A keyword setting that is one of these words, in any letter case, or None."""

    def convert(value: str | None) -> str | None:
        if value is not None and value.lower() not in options:
            raise ValueError(f"it must be one of {', '.join(options)}")
        return value and value.lower()

    return attrs.field(default=None, converter=convert, kw_only=True)


def for_row(component: T, sample: Sample, *names: str) -> T:
    """The component with those of these settings that the sample's row states."""
    stated: Any = component
    for name in names:
        value = sample.fields.get(name)
        if value is not None and (text := str(value).strip()):
            try:
                stated = attrs.evolve(stated, **{name: text})
            except ValueError as error:
                raise SampleError(f"bad value {text!r} for the field `{name}`: {error}") from None
    return cast("T", stated)
