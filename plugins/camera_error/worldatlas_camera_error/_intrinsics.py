"""The lens of a sample, for the estimators that can use it."""

import math

from worldatlas_core import Sample, SampleError


def read_intrinsics(sample: Sample) -> tuple[float, float, float, float] | None:
    """Return fx, fy, cx and cy in pixels of the source, or None if they are not given."""
    given = sample.items("intrinsics")
    if not given:
        return None
    problem = SampleError(f"`intrinsics` must be fx, fy, cx, cy in pixels, not {given}")
    try:
        fx, fy, cx, cy = (float(number) for item in given for number in str(item).split())
    except ValueError:
        raise problem from None
    if not (fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
        raise problem
    return fx, fy, cx, cy
