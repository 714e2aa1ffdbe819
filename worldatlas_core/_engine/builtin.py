"""The components that serve any metric. The core registers them as a plugin of its own."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from .._contract.errors import SampleError
from .._contract.executors import Executor
from .._contract.hooks import HOOK_VERSION, hookimpl
from .._contract.results import Raw
from .._contract.samples import Frame
from .._contract.stages import Aggregation, Backend, Normalization, Preprocessor, WarningCode
from .motion import BARELY_MOVES, CoarseFlow
from .workers.executors import InProcess, Processes

worldatlas_hook_version = HOOK_VERSION


class Native(Preprocessor):
    """Frames as they were decoded."""

    name = "native"

    def process(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return frames


def _number(raw: Raw, normalization: str) -> float:
    if isinstance(raw, Mapping):
        raise SampleError(f"normalization `{normalization}` needs one number, not {sorted(raw)}")
    return raw


class Identity(Normalization):
    """For measurements that are scores already."""

    name = "identity"
    formula = "clip(raw, 0, 1)"

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        return min(max(_number(raw, self.name), 0.0), 1.0)


@attrs.frozen
class Linear(Normalization):
    """For errors: 1 at the low end of `error_range` and 0 at the high end."""

    name = "linear"
    formula = "clip(({error_range[1]:g} - raw) / ({error_range[1]:g} - {error_range[0]:g}), 0, 1)"

    error_range: tuple[float, float] = attrs.field(default=(0.0, 1.0))

    @error_range.validator
    def _rises(self, _: object, value: tuple[float, float]) -> None:
        if value[0] >= value[1]:
            raise ValueError("the low end must come first, and differ from the high end")

    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        low, high = self.error_range
        return min(max(1 - (_number(raw, self.name) - low) / (high - low), 0.0), 1.0)

    def ranged_values(self, raw: Raw, details: Mapping[str, Any]) -> Mapping[str, float]:
        return {"error_range": _number(raw, self.name)}


class Mean(Aggregation):
    """Every video weighs the same."""

    name = "mean"

    def aggregate(self, scores: NDArray[np.float64]) -> float:
        return float(scores.sum()) / len(scores)


@hookimpl
def worldatlas_preprocessors() -> list[type[Preprocessor]]:
    return [Native]


@hookimpl
def worldatlas_backends() -> list[type[Backend[Any]]]:
    return [CoarseFlow]


@hookimpl
def worldatlas_normalizations() -> list[type[Normalization]]:
    return [Identity, Linear]


@hookimpl
def worldatlas_aggregations() -> list[type[Aggregation]]:
    return [Mean]


@hookimpl
def worldatlas_executors() -> list[type[Executor]]:
    return [InProcess, Processes]


@hookimpl
def worldatlas_warnings() -> list[WarningCode]:
    overstated = WarningCode(
        "frame_count_overstated",
        "The file's header promises more frames than the file holds.",
        "The frames that exist were scored. Check that the video is as long as you expect.",
    )
    return [BARELY_MOVES, overstated]
