"""Reads a sample's prompt."""

import math

from worldatlas_core import NotApplicable, Sample, SampleError


def prompt_of(sample: Sample) -> str:
    """The benchmark's field comes first, as in the report. Blank and NaN stand for none."""
    for field in ("prompt_target", "prompt"):
        value = sample.fields.get(field)
        if value is None or (isinstance(value, float) and math.isnan(value)):
            continue
        if not isinstance(value, str | int | float):
            raise SampleError(f"`{field}` must be one text, not a {type(value).__name__}")
        if text := str(value).strip():
            return text
    raise NotApplicable("there is no prompt: give the field `prompt`")
