"""What `round_trip.reduce_pair` does on the host, for a batch of flows that are on a GPU."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from worldatlas_core import Frame, Motion

from ..._evidence import BORDER
from ..._preprocessors import shrink
from ..round_trip import ERROR_MAP_SIDE


class Reduction:
    """For the flows of frames of one size. Nothing in a call waits for the device."""

    def __init__(self, frame: Frame, device: torch.device) -> None:
        height, width = (side // 2 * 2 for side in frame.shape[:2])
        rows, columns = Motion.Sampler(None).shrink(frame).shape[:2]
        self._shrink_flows = _AreaResize((height, width), (rows, columns), device)
        self._flow_scale = torch.tensor(
            [columns / width, rows / height], dtype=torch.float32, device=device
        )
        inside = height - 2 * BORDER, width - 2 * BORDER
        map_shape = shrink(np.zeros(inside, np.uint8), ERROR_MAP_SIDE).shape
        self._shrink_errors = _AreaResize(inside, map_shape, device)

    def __call__(self, halves: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of `ReducedPair`, by pair: its two numbers, its map, and its flows."""
        planes = 2 * halves.permute(1, 0, 4, 2, 3)  # Pair x direction x (x, y) x H x W.
        flows = functional.interpolate(planes.flatten(1, 2), scale_factor=2, mode="bilinear")
        flows = flows.view(-1, 2, 2, *flows.shape[2:])
        lengths = torch.hypot(*flows[:, 0].unbind(1)).flatten(1)
        # `median` has no deterministic form on CUDA, and fails for a caller who asked for one.
        medians = lengths.sort().values[:, (lengths.shape[1] - 1) // 2]
        errors = _round_trip_errors(*flows[..., BORDER:-BORDER, BORDER:-BORDER].unbind(1))
        error = errors.mean((1, 2), dtype=torch.float64)
        error = error.where(planes.isfinite().flatten(1).all(1), torch.nan)
        numbers = torch.stack([medians.double(), error], 1)
        small = self._shrink_flows(flows).permute(0, 1, 3, 4, 2) * self._flow_scale
        return numbers, self._shrink_errors(errors), small.contiguous()


def _round_trip_errors(forward: Tensor, backward: Tensor) -> Tensor:
    """For flows of pair x (x, y) x H x W, whose border is cut off."""
    height, width = forward.shape[2:]
    x, y = (
        torch.arange(size, dtype=torch.float64, device=forward.device) for size in (width, height)
    )
    # The sum is made in float64. In float32, a near tie could round the other way.
    columns = (x + forward[:, 0]).round().long().clamp(0, width - 1)
    rows = (y[:, None] + forward[:, 1]).round().long().clamp(0, height - 1)
    targets = (rows * width + columns).flatten(1)[:, None].expand(-1, 2, -1)
    misses = forward + backward.flatten(2).gather(2, targets).view(forward.shape)
    return torch.hypot(*misses.unbind(1))


class _AreaResize:
    """OpenCV's `INTER_AREA` on the last two axes. torch's `area` does not split pixels."""

    def __init__(self, old: tuple[int, ...], new: tuple[int, ...], device: torch.device) -> None:
        def shares(before: int, after: int) -> Tensor:
            identity = np.eye(before, dtype=np.float32)
            matrix = cv2.resize(identity, (before, after), interpolation=cv2.INTER_AREA)
            return torch.from_numpy(matrix).to(device)

        self._down, self._across = map(shares, old, new)

    def __call__(self, planes: Tensor) -> Tensor:
        return self._down @ (planes @ self._across.T)
