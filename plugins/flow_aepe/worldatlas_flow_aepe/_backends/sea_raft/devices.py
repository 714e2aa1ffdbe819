"""Moving data to and from a device without making either side wait."""

from collections.abc import Sequence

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
