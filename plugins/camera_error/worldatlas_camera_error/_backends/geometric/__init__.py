"""The `geometric` backend: camera poses from tracked corners, with no weights."""

import importlib
from collections.abc import Iterator
from typing import ClassVar

import attrs

from worldatlas_core import Backend, Context, Frame

from ..._evidence import METRIC, CameraPoses
from ..._intrinsics import ReadsIntrinsics, lens_of


@attrs.frozen
class Geometric(ReadsIntrinsics, Backend[CameraPoses]):
    """Tracks corners and solves for the camera by bundle adjustment, on a CPU."""

    name: ClassVar[str] = "geometric"
    version: ClassVar[str] = "4"
    metric: ClassVar[str | None] = METRIC
    needs_gpu = False

    def load(self) -> None:
        """Import SciPy now, so that the core finds its BLAS and holds it to one thread."""
        importlib.import_module(".estimate", __name__)

    def measure(self, frames: Iterator[Frame], context: Context) -> CameraPoses:
        """Return a pose for every frame, in MegaSAM's unit."""
        from .estimate import estimate

        return estimate(frames, lens_of(context), context.progress)
