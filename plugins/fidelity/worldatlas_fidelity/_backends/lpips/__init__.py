"""The `vgg` backend: its settings, and where it finds its libraries and weights."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import TYPE_CHECKING, Literal, Self

import attrs

from worldatlas_core import (
    Checkpoint,
    Context,
    Frame,
    HubFile,
    PairedBackend,
    Readiness,
    Unavailable,
    operational,
    require,
    torch_device,
)

from ..._evidence import LPIPS, FrameScores
from .linear import MEMBER, SHA256, find_linear_weights

if TYPE_CHECKING:
    from .network import Network

WEIGHTS = HubFile(
    "timm/vgg16.tv_in1k",
    "model.safetensors",
    revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    sha256=("57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",),
)
"""torchvision's ImageNet weights, which the authors' package uses."""


@attrs.frozen
class Vgg(PairedBackend[FrameScores]):
    """LPIPS version 0.1 on VGG-16."""

    name = "vgg"
    metric = LPIPS
    needs_gpu = True

    checkpoint: Path | None = operational(None)
    """A copy of the VGG-16 weights."""
    linear_checkpoint: Path | None = operational(None)
    """A copy of the authors' `weights/v0.1/vgg.pth`."""
    device: str = operational(
        "auto", validator=attrs.validators.matches_re(r"auto|cpu|mps|cuda(:\d+)?")
    )
    precision: Literal["auto", "float32", "tensorfloat32"] = "auto"
    """Of the convolutions. `auto` is torch's default, which the authors' package runs with."""

    def check(self) -> Readiness:
        require("torch", "safetensors", package="worldatlas-fidelity", extra="lpips")
        import torch

        return Readiness(torch_device(torch, self.device))

    def on(self, device: str) -> Self:
        rounds = device.startswith("cuda") and self.precision != "float32"
        return attrs.evolve(self, device=device, precision="tensorfloat32" if rounds else "float32")

    def checkpoints(self, *, download: bool) -> list[Checkpoint]:
        for key, given in (
            ("checkpoint", self.checkpoint),
            ("linear_checkpoint", self.linear_checkpoint),
        ):
            if given and not given.is_file():
                raise Unavailable(f"there is no file {given}", _remedy(key))
        path = self.checkpoint or WEIGHTS.find(
            download=download, by_hand=f"pass --set {LPIPS}.checkpoint=FILE"
        )
        linear = self.linear_checkpoint or find_linear_weights(download=download)
        return [
            Checkpoint(self.name, path, published_sha256=WEIGHTS.sha256),
            Checkpoint("linear", linear, published_sha256=(SHA256,)),
        ]

    def load(self) -> None:
        _ = self._network

    def compare(self, pairs: Iterator[tuple[Frame, Frame]], context: Context) -> FrameScores:
        # The network's baseline repeats the first true frame that it is given.
        given = (
            [] if context.conditioning is None else [(context.conditioning, context.conditioning)]
        )
        distances = [*self._network.distances(itertools.chain(given, pairs))][len(given) :]
        values, baseline = zip(*distances, strict=True)
        details = {"precision": "tensorfloat32" if self._network.allow_tf32 else "float32"}
        return FrameScores({LPIPS: list(values)}, {LPIPS: list(baseline)}, details=details)

    @cached_property
    def _network(self) -> "Network":
        import torch
        from safetensors import SafetensorError

        from .network import Network

        vgg, linear = (checkpoint.path for checkpoint in self.checkpoints(download=True))
        device = torch_device(torch, self.device)
        allow_tf32 = self.on(device).precision == "tensorfloat32"
        try:
            return Network.read(vgg, linear, torch.device(device), allow_tf32=allow_tf32)
        except SafetensorError as error:
            reason = f"{vgg} is not the {WEIGHTS.name} of {WEIGHTS.repository}: {error}"
            raise Unavailable(reason, _remedy("checkpoint")) from error
        except (UnpicklingError, KeyError) as error:
            raise Unavailable(f"{linear} is not {MEMBER}", _remedy("linear_checkpoint")) from error


def _remedy(key: str) -> str:
    return f"Correct {LPIPS}.{key}, or leave it out to fetch the published weights."
