"""The official backend: its settings, and where it finds its libraries and weights."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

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

from ..._evidence import AEPE, FlowEvidence

if TYPE_CHECKING:
    from .network import Network

PUBLISHED = HubFile(
    "MemorySlices/Tartan-C-T-TSKH-spring540x960-M",
    "model.safetensors",
    revision="eb97ef34ba5d856c3fa2cdcd073150c057ac8b69",
    sha256=["cb8cfbf14c5e0f6734b64add383708b7ff68cc6089a0007c67165d4761346102"],
)

MIN_SIDE = 114
"""Any smaller, and the coarsest level of the correlation has no cell."""
GPU_BATCH_SIZE = 8
REDUCING_DEVICES = ("cuda",)
"""Where flows are reduced before they leave. The others share the host's memory."""


@attrs.frozen
class SeaRaft(Backend[FlowEvidence]):
    """The benchmark's flow network."""

    name = "sea_raft"
    version = "2"
    metric = AEPE
    preprocess = "limit_size"
    official = True
    colours = "opencv_4"

    checkpoint: Path | None = operational(None)
    device: str = operational(
        "auto", validator=attrs.validators.matches_re(r"auto|cpu|mps|cuda(:\d+)?")
    )
    batch_size: int | None = operational(
        None, validator=attrs.validators.optional(attrs.validators.gt(0))
    )
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    """`auto` is the benchmark's: float16 on CUDA, and float32 elsewhere."""

    def check(self) -> Readiness:
        _require()
        import torch

        device = torch_device(torch, self.device)
        slow = "On a CPU, 81 frames of 832x480 can take a minute or more."
        return Readiness(device, slow if device == "cpu" else None)

    def on(self, device: str) -> Self:
        placed = attrs.evolve(self, device=device)
        if self.precision != "auto":
            return placed
        return attrs.evolve(placed, precision="float16" if device.startswith("cuda") else "float32")

    def checkpoints(self, *, download: bool) -> list[Checkpoint]:
        if self.checkpoint is None:
            return [Checkpoint(self.name, _published_file(download=download), from_source=True)]
        path = self.checkpoint.expanduser()
        if not path.is_file():
            raise Unavailable(
                f"The SEA-RAFT checkpoint {path.name} is not a file",
                f"Correct {AEPE}.checkpoint, or leave it out to fetch the published weights.",
            )
        same = _has_published_tensors(path, download=download)
        return [Checkpoint(self.name, path, from_source=same, published_sha256=PUBLISHED.sha256)]

    def load(self) -> None:
        _ = self._network

    def measure(self, frames: Iterator[Frame], context: Context) -> FlowEvidence:
        from ..pairs import measure, sized
        from .flows import reduced_flows, sea_raft_flows

        network = self._network
        batch_size = self.batch_size or (1 if network.device.type == "cpu" else GPU_BATCH_SIZE)
        size, frames = sized(frames, MIN_SIDE)
        flows = reduced_flows if network.device.type in REDUCING_DEVICES else sea_raft_flows
        evidence = measure(frames, partial(flows, network, batch_size), size, context.fps)
        precision = str(network.dtype).removeprefix("torch.")
        return attrs.evolve(evidence, details={"precision": precision})

    @cached_property
    def _network(self) -> "Network":
        import torch

        from .network import Network
        from .weights import BadCheckpoint, Weights

        path = self.checkpoints(download=True)[0].path
        device = torch_device(torch, self.device)
        dtype = getattr(torch, self.on(device).precision)
        try:
            return Network(Weights(path, torch.device(device), dtype))
        except BadCheckpoint as error:
            raise Unavailable(
                f"{path.name} is not a checkpoint of SEA-RAFT spring-M: {error}",
                f"Leave out {AEPE}.checkpoint, or set it to an intact copy of {PUBLISHED.name} "
                f"from https://huggingface.co/{PUBLISHED.repository}.",
            ) from error


def _require() -> None:
    require("torch", "safetensors", package="worldatlas-flow-aepe", extra="official")


def _published_file(*, download: bool) -> Path:
    return PUBLISHED.find(download=download, by_hand=f"pass --set {AEPE}.checkpoint=FILE")


def _has_published_tensors(path: Path, *, download: bool) -> bool:
    """Whether a user's file, such as the benchmark's `.pth`, holds the published values.

    No hash of the values is published, so it takes the published file to tell. That is fetched
    for a `.pth` only: a safetensors file is known by its own hash.
    """
    try:
        _require()
        from .weights import PICKLED, same_tensors

        published = _published_file(download=download and path.suffix.lower() in PICKLED)
    except Unavailable:
        return False
    return same_tensors(path, published)
