"""The `i3d` backend: the logits of StyleGAN-V's TorchScript I3D (Skorokhodov et al. 2022)."""

import hashlib
import http.client
import itertools
import tempfile
import urllib.request
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from worldatlas_core import (
    Checkpoint,
    Context,
    Features,
    Frame,
    Readiness,
    SampleError,
    TorchBackend,
    Unavailable,
    cache_dir,
    operational,
)

from .._evidence import FVD
from .speed import operations_a_second

FILE = "i3d_torchscript.pt"
URL = f"https://www.dropbox.com/s/ge9e5ujwgetktms/{FILE}?dl=1"
SHA256 = "bec6519f66ea534e953026b4ae2c65553c17bf105611c746d904657e5860a5e2"
"""Its publisher states none. This is the one that several projects record for that address."""

_OPTIONS = {"rescale": True, "resize": True, "return_features": True}
_OPERATIONS = 3.5e9
"""For each frame, from the sizes of I3D's convolutions at 224 pixels."""
_SILENCE_SECONDS = 60
_REMEDY = (
    f"With a network, run `worldatlas weights --metrics {FVD}`. Or download {URL} and pass "
    f"--set {FVD}.checkpoint=FILE."
)
_CORRECT = f"Correct {FVD}.checkpoint, or leave it out to fetch the published file."


@attrs.frozen
class I3d(TorchBackend[Features]):
    """The file holds the network and its resizing, so frames go in as they were decoded."""

    name = "i3d"
    metric = FVD
    memory_gb = 1.5

    frames: int = attrs.field(default=16, validator=attrs.validators.ge(10))
    """How many of each video's first frames it reads. I3D's pooling needs about ten."""
    checkpoint: Path | None = operational(None)
    """The user's copy of `i3d_torchscript.pt`."""

    def import_torch(self) -> Any:
        import torch

        return torch

    def check(self) -> Readiness:
        if (ready := super().check()).device != "cpu":
            return ready
        return Readiness(seconds=self.frames * _OPERATIONS / operations_a_second())

    def checkpoints(self, *, download: bool) -> list[Checkpoint]:
        if self.checkpoint is None:
            path = cache_dir() / "weights" / FILE
            if not path.is_file():
                _fetch(path, allowed=download)
        else:
            path = self.checkpoint / FILE if self.checkpoint.is_dir() else self.checkpoint
            if not path.is_file():
                raise Unavailable(f"There is no file {path.name}", _CORRECT)
        return [Checkpoint(self.name, path, published_sha256=[SHA256])]

    def read_network(self, device: str) -> Any:
        try:  # `torch.jit.load` is this function, but torch 2.16 no longer has that name.
            from torch.jit._serialization import load
        except ImportError:
            raise Unavailable(
                "This torch cannot read TorchScript", 'Run: pip install "torch<2.17"'
            ) from None
        path = self.checkpoints(download=True)[0].path
        try:
            with path.open("rb") as file, warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*torch.jit")  # It exists in no other form.
                network = load(file, map_location="cpu")  # type: ignore[no-untyped-call]
            takes = {argument.name for argument in network.forward.schema.arguments}
        except (RuntimeError, AttributeError):
            takes = set()
        if not takes >= _OPTIONS.keys():
            raise Unavailable(f"{path.name} is not StyleGAN-V's TorchScript I3D", _CORRECT)
        return network.eval().to(device)

    def measure(self, frames: Iterator[Frame], context: Context) -> Features:
        torch = self.import_torch()
        clip = list(itertools.islice(frames, self.frames))
        if len(clip) < self.frames:
            raise SampleError(f"the video has {len(clip)} frames, and {FVD} needs {self.frames}")
        pixels = torch.from_numpy(np.stack(clip)).to(self.device).permute(3, 0, 1, 2)
        with torch.no_grad():
            logits = self.network(pixels[None].contiguous().float(), **_OPTIONS)
        return Features(logits[0].float().cpu().numpy())


def _fetch(path: Path, *, allowed: bool) -> None:
    from huggingface_hub import constants

    if not allowed or constants.HF_HUB_OFFLINE:
        raise Unavailable(f"{FILE} has not been fetched", _REMEDY)
    try:
        with urllib.request.urlopen(URL, timeout=_SILENCE_SECONDS) as response:
            content = response.read()
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise Unavailable(f"{FILE} could not be fetched ({cause})", _REMEDY) from error
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise Unavailable(f"The download is not the published {FILE}", _REMEDY)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (whole := Path(folder, FILE)).write_bytes(content)
        whole.replace(path)
