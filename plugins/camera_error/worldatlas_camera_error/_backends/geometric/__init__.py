"""The `geometric` backend: camera poses from tracked corners, with no weights."""

import importlib
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import attrs

from worldatlas_core import Backend, Context, Frame, Sample

from ..._evidence import METRIC, CameraPoses
from ..._intrinsics import read_intrinsics


@attrs.frozen
class Geometric(Backend[CameraPoses]):
    """Tracks corners and solves for the camera by bundle adjustment, on a CPU."""

    name: ClassVar[str] = "geometric"
    version: ClassVar[str] = "2"
    metric: ClassVar[str | None] = METRIC

    def load(self) -> None:
        """Import SciPy now, so that the core finds its BLAS and holds it to one thread."""
        importlib.import_module(".estimate", __name__)

    def inputs(self, sample: Sample) -> Mapping[str, Any]:
        """The sample's `intrinsics`, if it has any."""
        return {"intrinsics": read_intrinsics(sample)}

    def measure(self, frames: Iterator[Frame], context: Context) -> CameraPoses:
        """Return a pose for every frame, in MegaSAM's unit."""
        from .estimate import estimate

        return estimate(frames, context.inputs.get("intrinsics"), context.progress)
