"""Reading a checkpoint strictly: every tensor, in its own shape, and nothing else."""

import pickle
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

BATCH_NORM_EPSILON = 1e-5
PICKLED = (".pth", ".pt")


class BadCheckpoint(Exception):
    """The message completes the sentence "FILE is not a checkpoint: ..."."""


class Weights:
    """Hands out each tensor once, in float64, so that folding layers together loses nothing."""

    def __init__(self, path: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.device = device
        self.dtype = dtype
        self._tensors = _tensors(path)

    def take(self, name: str, *shape: int) -> Tensor:
        tensor = self._tensors.pop(name, None)
        if tensor is None:
            raise BadCheckpoint(f"it lacks `{name}`")
        if tensor.shape != shape:
            raise BadCheckpoint(f"`{name}` has the shape {tuple(tensor.shape)}, not {shape}")
        return tensor.double()

    def layer(self, name: str, *shape: int, norm: str | None = None) -> tuple[Tensor, Tensor]:
        """A layer's weight and bias, with the batch norm that follows it folded in."""
        weight, bias = self.take(f"{name}.weight", *shape), self.take(f"{name}.bias", shape[0])
        if norm is None:
            return weight, bias
        gain, shift, mean, variance = (
            self.take(f"{norm}.{part}", shape[0])
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / (variance + BATCH_NORM_EPSILON).sqrt()
        return weight * scale.view(-1, 1, 1, 1), (bias - mean) * scale + shift

    def place(self, tensor: Tensor) -> Tensor:
        """Give a finished tensor the network's precision and device."""
        return tensor.to(self.dtype).to(self.device)

    def finish(self) -> None:
        """Refuse a checkpoint of a larger model, whose first layers may well fit."""
        if self._tensors:
            raise BadCheckpoint(f"it has tensors of another model, such as `{min(self._tensors)}`")


def same_tensors(one: Path, other: Path) -> bool:
    """Whether two files hold the same values, whatever their formats. A damaged one holds none."""
    try:
        ours, theirs = _tensors(one), _tensors(other)
    except BadCheckpoint:
        return False
    return ours.keys() == theirs.keys() and all(ours[name].equal(theirs[name]) for name in ours)


def _tensors(path: Path) -> dict[str, Tensor]:
    """The tensors that the network uses, each under one name."""
    tensors: dict[str, Tensor] = {}
    for stored_name, tensor in _read(path).items():
        # In the `.pth` file, the batch norm of a shortcut is stored under two names.
        name = stored_name.removeprefix("module.").replace(".downsample.1.", ".bn3.")
        if name.endswith(".num_batches_tracked"):
            continue
        if not tensor.isfinite().all():
            raise BadCheckpoint(f"`{stored_name}` has values that are not finite")
        first = tensors.setdefault(name, tensor)
        if first is not tensor and not first.equal(tensor):
            raise BadCheckpoint(f"it has two different values for `{name}`")
    return tensors


def _read(path: Path) -> dict[str, Tensor]:
    try:
        # The hub's cache hides the extension behind a link, so only `.pth` files need theirs.
        if path.suffix.lower() in PICKLED:
            content = torch.load(path, map_location="cpu", weights_only=True)
        else:
            content = safetensors.torch.load_file(path)
    except pickle.UnpicklingError as error:
        # torch's own message advises running the file's code.
        raise BadCheckpoint(
            "it is damaged, or contains pickled code, which is never run"
        ) from error
    except Exception as error:  # A damaged archive fails in many ways.
        cause = str(error).replace(str(path), path.name) or "it ends early"
        raise BadCheckpoint(f"it cannot be read ({cause})") from error
    if not isinstance(content, dict) or not all(
        isinstance(name, str) and isinstance(value, Tensor) for name, value in content.items()
    ):
        raise BadCheckpoint("it is not a bare dictionary of tensors")
    return content
