"""The two backends that run the benchmark's networks: in our own JAX code, and through tapnet."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import attrs

from worldatlas_core import Checkpoint, Context, Frame, Readiness, Unavailable, operational, require

from .._evidence import TrackEvidence
from .._protocol import MotionModel
from .base import TrackBackend
from .devices import (
    FOR_A_CARD,
    choose_device,
    device_name,
    free_jax_memory,
    name_of,
)
from .weights.files import AUTOENCODER, TRACKER
from .weights.tensors import Tensors

if TYPE_CHECKING:
    import jax

_TESTED_TAPNET = "c2cbab81cc06092b5f05bfe2da7bfec54e2079c9"


@attrs.frozen(kw_only=True)
class _NetworkBackend(TrackBackend):
    version = "2"
    official = True
    colours = "opencv_4"
    needs_gpu = True
    memory_gb = 2.0
    has_bfloat16: ClassVar[bool]

    tracker_checkpoint: Path | None = operational(None)
    autoencoder_checkpoint: Path | None = operational(None)
    device: str = operational(
        "auto", validator=attrs.validators.matches_re(r"auto|cpu|cuda(:\d+)?")
    )
    precision: Literal["auto", "float32", "tensorfloat32", "bfloat16"] = "auto"
    """`auto` is JAX's default, which the benchmark runs with: TF32 on CUDA, else float32."""

    @abstractmethod
    def _build(self, tracker: Tensors, autoencoder: Tensors, device: "jax.Device") -> MotionModel:
        """Import the networks' code and give it the weights."""

    def check(self) -> Readiness:
        require("jax", package="worldatlas-trajan", extra="official")
        device = device_name(self.device)
        slow = f"On a CPU, TRAJAN takes many minutes a clip. {FOR_A_CARD}"
        return Readiness(device, slow if device == "cpu" else None)

    def on(self, device: str) -> Self:
        cuda, precision = device.startswith("cuda"), self.precision
        if precision != "float32" and not (precision == "bfloat16" and self.has_bfloat16):
            precision = "tensorfloat32" if cuda else "float32"
        # Only `auto` leads to another kind of device, such as a TPU.
        setting = device if cuda or device == "cpu" else "auto"
        return attrs.evolve(self, device=setting, precision=precision)

    @staticmethod
    def free_memory() -> None:
        free_jax_memory()

    def checkpoints(self, *, download: bool) -> list[Checkpoint]:
        found, problems = [], []
        for file, given in (
            (TRACKER, self.tracker_checkpoint),
            (AUTOENCODER, self.autoencoder_checkpoint),
        ):
            try:
                found.append(file.find(given, download=download))
            except Unavailable as problem:
                problems.append(problem)
        if problems:
            raise Unavailable(
                ". ".join(problem.cause for problem in problems),
                " ".join(dict.fromkeys(problem.remedy for problem in problems)),
            )
        return found

    def measure(self, frames: Iterator[Frame], context: Context) -> TrackEvidence:
        from .networks.compiled_programs import keeping_programs

        on_cpu = choose_device(self.device).platform == "cpu"  # There, compiling is nothing.
        with keeping_programs(0 if on_cpu else context.cache_bytes):
            return super().measure(frames, context)

    def model(self) -> MotionModel:
        return self._model

    def provenance(self) -> dict[str, Any]:
        files = {file.name: str(file.path) for file in self._files}
        return {**files, "tracker_model_type": "bootstapir", "precision": self._precision}

    @property
    def _precision(self) -> str:
        return self.on(name_of(choose_device(self.device))).precision

    @cached_property
    def _files(self) -> list[Checkpoint]:
        return self.checkpoints(download=True)

    @cached_property
    def _model(self) -> MotionModel:
        tracker, autoencoder = self._files
        device = choose_device(self.device)
        return self._build(TRACKER.read(tracker.path), AUTOENCODER.read(autoencoder.path), device)


@attrs.frozen(kw_only=True)
class TrajanBackend(_NetworkBackend):
    """The benchmark's networks, with JAX as the only requirement."""

    name = "trajan"
    has_bfloat16 = True

    def _build(self, tracker: Tensors, autoencoder: Tensors, device: "jax.Device") -> MotionModel:
        from .networks.model import Networks

        return Networks(tracker, autoencoder, device, self._precision)


@attrs.frozen(kw_only=True)
class TapnetBackend(_NetworkBackend):
    """The benchmark's networks in their authors' code."""

    name = "tapnet"
    has_bfloat16 = False

    def check(self) -> Readiness:
        if find_spec("tapnet") is None:
            source = f"git+https://github.com/google-deepmind/tapnet@{_TESTED_TAPNET}"
            raise Unavailable("It needs tapnet", f"Run: pip install --no-deps {source}")
        libraries = ("jax", "haiku", "flax", "chex", "optax", "einops")
        require(*libraries, package="worldatlas-trajan", extra="tapnet")
        return super().check()

    def _build(self, tracker: Tensors, autoencoder: Tensors, device: "jax.Device") -> MotionModel:
        from .tapnet import Tapnet

        return Tapnet(tracker, autoencoder, device, self._precision)

    def provenance(self) -> dict[str, Any]:
        import tapnet

        root = Path(tapnet.__file__).parent.parent
        return {**super().provenance(), "repo_root": str(root)}
