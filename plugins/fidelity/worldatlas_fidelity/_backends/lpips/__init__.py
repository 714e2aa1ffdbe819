"""The backends `vgg` and `alex`: their settings, and where they find libraries and weights."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import attrs

from worldatlas_core import (
    Checkpoint,
    Context,
    Frame,
    HubFile,
    PairedBackend,
    TorchBackend,
    Unavailable,
    operational,
    require,
)

from ..._evidence import LPIPS, FrameScores
from . import downloads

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
class _Lpips(TorchBackend[FrameScores], PairedBackend[FrameScores]):
    metric = LPIPS
    title: ClassVar[str]
    published: ClassVar[tuple[str, ...]]
    """The SHA-256 of the network's weights."""

    checkpoint: Path | None = operational(None)
    """A copy of the network's weights, under torchvision's names."""
    linear_checkpoint: Path | None = operational(None)
    """A copy of the authors' `weights/v0.1/vgg.pth` or `alex.pth`."""
    precision: Literal["auto", "float32", "tensorfloat32"] = "auto"
    """Of the convolutions. `auto` is torch's default, which the authors' package runs with."""

    @abstractmethod
    def find_weights(self, download: bool) -> Path:
        """The published weights of the network."""

    def import_torch(self) -> Any:
        require("torch", "safetensors", package="worldatlas-fidelity", extra="lpips")
        import torch

        return torch

    def on(self, device: str) -> Self:
        rounds = device.startswith("cuda") and self.precision != "float32"
        return attrs.evolve(self, device=device, precision="tensorfloat32" if rounds else "float32")

    def checkpoints(self, *, download: bool) -> list[Checkpoint]:
        for key in ("checkpoint", "linear_checkpoint"):
            if (given := getattr(self, key)) and not given.is_file():
                raise Unavailable(f"there is no file {given.name}", _remedy(key))
        path = self.checkpoint or self.find_weights(download)
        linear = self.linear_checkpoint or downloads.find_linear_weights(
            self.name, download=download
        )
        return [
            Checkpoint(self.name, path, published_sha256=self.published),
            Checkpoint("linear", linear, published_sha256=[downloads.LINEAR_SHA256[self.name]]),
        ]

    def read_network(self, device: str) -> "Network":
        from .network import BLOCKS, Network, read_layers, read_linear, read_tensors

        blocks = BLOCKS[self.name]
        own, heads = self.checkpoints(download=True)
        try:
            layers = read_layers(read_tensors(own.path, own.published_sha256), blocks, device)
        except Exception as error:  # A file of another kind can raise anything.
            cause = f"{own.path.name} does not hold the weights of {self.title}"
            raise Unavailable(cause, _remedy("checkpoint")) from error
        try:
            linear = read_linear(read_tensors(heads.path, heads.published_sha256), layers, device)
        except Exception as error:
            cause = f"{heads.path.name} is not {downloads.linear_member(self.name)}"
            raise Unavailable(cause, _remedy("linear_checkpoint")) from error
        return Network(blocks, layers, linear, self.on(device).precision == "tensorfloat32")

    def compare(self, pairs: Iterator[tuple[Frame, Frame]], context: Context) -> FrameScores:
        # The network's baseline repeats the first true frame that it is given.
        given = (
            [] if context.conditioning is None else [(context.conditioning, context.conditioning)]
        )
        distances = [*self.network.distances(itertools.chain(given, pairs))][len(given) :]
        values, baseline = zip(*distances, strict=True)
        details = {"precision": "tensorfloat32" if self.network.allow_tf32 else "float32"}
        return FrameScores({LPIPS: list(values)}, {LPIPS: list(baseline)}, details=details)


@attrs.frozen
class Vgg(_Lpips):
    """LPIPS version 0.1 on VGG-16."""

    name = "vgg"
    title = "VGG"
    published = tuple(WEIGHTS.sha256)

    def find_weights(self, download: bool) -> Path:
        by_hand = f"pass --set {LPIPS}.checkpoint=FILE"
        return WEIGHTS.find(download=download, by_hand=by_hand, options=f"--metrics {LPIPS}")


@attrs.frozen
class Alex(_Lpips):
    """LPIPS version 0.1 on AlexNet, which most papers report."""

    name = "alex"
    title = "AlexNet"
    published = (downloads.ALEXNET_SHA256,)
    memory_gb = 1.0

    def find_weights(self, download: bool) -> Path:
        return downloads.find_alexnet(Path(self.import_torch().hub.get_dir()), download=download)


def _remedy(key: str) -> str:
    return f"Correct {LPIPS}.{key}, or leave it out to fetch the published weights."
