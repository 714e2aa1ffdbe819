"""The `dinov2` backend: its settings, and where it finds its libraries and weights."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import attrs

from worldatlas_core import (
    Backend,
    Checkpoint,
    Context,
    Frame,
    HubFile,
    Readiness,
    Unavailable,
    operational,
    require,
    torch_device,
)

from ..._evidence import REVISIT, Appearance

if TYPE_CHECKING:
    from .network import Network

WEIGHTS = HubFile(
    "facebook/dinov2-small",
    "model.safetensors",
    sha256=("ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",),
)
_BY_HAND = f"pass --set {REVISIT}.checkpoint=FOLDER"


@attrs.frozen
class Dinov2(Backend[Appearance]):
    """Describes views by the features that DINOv2-small gives to their patches."""

    name = "dinov2"
    metric = REVISIT
    version = "3"
    needs_gpu = True

    checkpoint: Path | None = operational(None)
    """The weights, or a folder that holds them under their published name."""
    device: str = operational(
        "auto", validator=attrs.validators.matches_re(r"auto|cpu|mps|cuda(:\d+)?")
    )

    def check(self) -> Readiness:
        require("torch", "safetensors", package="worldatlas-memory", extra="dinov2")
        import torch

        return Readiness(torch_device(torch, self.device))

    def on(self, device: str) -> Self:
        return attrs.evolve(self, device=device)

    def checkpoints(self, *, download: bool) -> list[Checkpoint]:
        if self.checkpoint is None:
            path = WEIGHTS.find(download=download, by_hand=_BY_HAND)
            return [Checkpoint(self.name, path, from_source=True)]
        path = self.checkpoint / WEIGHTS.name if self.checkpoint.is_dir() else self.checkpoint
        if not path.is_file():
            raise Unavailable(
                f"There are no DINOv2 weights at {path}",
                f"Correct {REVISIT}.checkpoint, or leave it out to fetch the published weights.",
            )
        return [Checkpoint(self.name, path, published_sha256=WEIGHTS.sha256)]

    def load(self) -> None:
        _ = self._network

    def measure(self, frames: Iterator[Frame], context: Context) -> Appearance:
        from ..description import describe

        return describe(frames, self._network.embed)

    @cached_property
    def _network(self) -> "Network":
        import torch
        from safetensors import SafetensorError

        from .network import Network

        path = self.checkpoints(download=True)[0].path
        try:
            return Network.read(path, torch.device(torch_device(torch, self.device)))
        except (SafetensorError, ValueError) as error:
            raise Unavailable(
                f"{path} is not the {WEIGHTS.name} of {WEIGHTS.repository}: {error}",
                f"Leave {REVISIT}.checkpoint out to fetch the published weights.",
            ) from error
