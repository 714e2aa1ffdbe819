"""Choosing a device, and moving data to and from it without making either side wait."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldatlas_core import Frame, Unavailable

from ..._evidence import AEPE


def choose_device(name: str) -> torch.device:
    """Resolve the setting `device`. A device that is named but absent is never replaced."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    if (device.index or 0) >= torch.get_device_module(device).device_count():
        raise Unavailable(
            f"torch {torch.__version__} does not see the device {name}",
            f"Install a build of torch for that device, or pass --set {AEPE}.device=auto",
        )
    return device


def upload(frames: Sequence[Frame], device: torch.device) -> Tensor:
    """Send frames as bytes, a quarter of their size in float32: N x H x W x RGB."""
    cuda = device.type == "cuda"
    staged = torch.empty(len(frames), *frames[0].shape, dtype=torch.uint8, pin_memory=cuda)
    np.stack(frames, out=staged.numpy())
    return staged.to(device, non_blocking=cuda)


class Download:
    """A tensor on its way to the host. Work queued after it does not hold it up."""

    def __init__(self, tensor: Tensor) -> None:
        self._host = tensor.to("cpu", non_blocking=tensor.is_cuda)
        self._arrival = (
            torch.cuda.current_stream(tensor.device).record_event() if tensor.is_cuda else None
        )

    def wait(self) -> NDArray[np.float32]:
        if self._arrival is not None:
            self._arrival.synchronize()
        return self._host.numpy()
