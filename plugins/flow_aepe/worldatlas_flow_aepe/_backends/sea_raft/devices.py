"""Moving data to and from a device without making either side wait."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldatlas_core import Frame


def upload(frames: Sequence[Frame], device: torch.device) -> Tensor:
    """Send frames as bytes, a quarter of their size in float32: N x H x W x RGB."""
    cuda = device.type == "cuda"
    staged = torch.empty(len(frames), *frames[0].shape, dtype=torch.uint8, pin_memory=cuda)
    np.stack(frames, out=staged.numpy())
    return staged.to(device, non_blocking=cuda)


class Download:
    """Tensors on their way to the host. Work queued after them does not hold them up."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        device = tensors[0].device
        cuda = device.type == "cuda"
        self._host = [tensor.to("cpu", non_blocking=cuda) for tensor in tensors]
        self._arrival = torch.cuda.current_stream(device).record_event() if cuda else None

    def wait(self) -> list[NDArray[Any]]:
        if self._arrival is not None:
            self._arrival.synchronize()
        return [tensor.numpy() for tensor in self._host]
