"""Validators of settings."""

import math
from typing import Any

import attrs


def positive(_: object, field: "attrs.Attribute[Any]", value: float | None) -> None:
    """Accept a finite number above zero, or no value."""
    if value is not None and not 0 < value < math.inf:
        raise ValueError(f"{field.name} must be a positive, finite number, not {value}")


def rising_range(_: object, field: "attrs.Attribute[Any]", value: tuple[float, float]) -> None:
    """Accept (low, high) for an error, which is never negative."""
    if not 0 <= value[0] < value[1] < math.inf:
        raise ValueError(f"{field.name} must be (low, high) with 0 <= low < high, not {value}")
