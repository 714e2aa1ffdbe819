"""The two backends that run the benchmark's networks: in our own JAX code, and through tapnet."""

from abc import abstractmethod
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs

from worldatlas_core import Checkpoint, Readiness, Unavailable, operational, require

from .._protocol import MotionModel
from .base import TrackBackend
from .weights.files import AUTOENCODER, TRACKER
from .weights.tensors import Tensors

if TYPE_CHECKING:
    import jax

_TESTED_TAPNET = "c2cbab81cc06092b5f05bfe2da7bfec54e2079c9"


@attrs.frozen(kw_only=True)
class _NetworkBackend(TrackBackend):
    version = "2"
    official = True
    needs_gpu = True

    tracker_checkpoint: Path | None = operational(None)
    autoencoder_checkpoint: Path | None = operational(None)
    device: str = operational(
        "auto", validator=attrs.validators.matches_re(r"auto|cpu|cuda(:\d+)?")
    )

    @abstractmethod
    def _build(self, tracker: Tensors, autoencoder: Tensors, device: "jax.Device") -> MotionModel:
        """Import the networks' code and give it the weights."""

    def check(self) -> Readiness:
        require("jax", package="worldatlas-trajan", extra="official")
        from .devices import FOR_A_CARD, device_name

        device = device_name(self.device)
        slow = f"On a CPU, TRAJAN takes many minutes a clip. {FOR_A_CARD}"
        return Readiness(device, slow if device == "cpu" else None)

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

    def model(self) -> MotionModel:
        return self._model

    def provenance(self) -> dict[str, Any]:
        files = {file.name: str(file.path) for file in self._files}
        return {**files, "tracker_model_type": "bootstapir"}

    @cached_property
    def _files(self) -> list[Checkpoint]:
        return self.checkpoints(download=True)

    @cached_property
    def _model(self) -> MotionModel:
        from .devices import choose_device, keep_compiled_programs

        tracker, autoencoder = self._files
        device = choose_device(self.device)
        if device.platform != "cpu":  # On a CPU, compiling is nothing beside running.
            keep_compiled_programs()
        return self._build(TRACKER.read(tracker.path), AUTOENCODER.read(autoencoder.path), device)


@attrs.frozen(kw_only=True)
class TrajanBackend(_NetworkBackend):
    """The benchmark's networks, with JAX as the only requirement."""

    name = "trajan"

    precision: Literal["float32", "tensorfloat32", "bfloat16"] = "float32"

    def _build(self, tracker: Tensors, autoencoder: Tensors, device: "jax.Device") -> MotionModel:
        from .networks.model import Networks

        return Networks(tracker, autoencoder, device, self.precision)

    def provenance(self) -> dict[str, Any]:
        return {**super().provenance(), "precision": self.precision}


@attrs.frozen(kw_only=True)
class TapnetBackend(_NetworkBackend):
    """The benchmark's networks in their authors' code."""

    name = "tapnet"

    def check(self) -> Readiness:
        if find_spec("tapnet") is None:
            source = f"git+https://github.com/google-deepmind/tapnet@{_TESTED_TAPNET}"
            raise Unavailable("It needs tapnet", f"Run: pip install --no-deps {source}")
        libraries = ("jax", "haiku", "flax", "chex", "optax", "einops")
        require(*libraries, package="worldatlas-trajan", extra="tapnet")
        return super().check()

    def _build(self, tracker: Tensors, autoencoder: Tensors, device: "jax.Device") -> MotionModel:
        from .tapnet import Tapnet

        return Tapnet(tracker, autoencoder, device)

    def provenance(self) -> dict[str, Any]:
        import tapnet

        root = Path(tapnet.__file__).parent.parent
        return {**super().provenance(), "precision": "float32", "repo_root": str(root)}
