"""Streaming a video through the network, which sees each frame once and at half size."""

from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from worldatlas_core import Frame, SampleError

from ..._evidence import AEPE, Flow
from .devices import Download, upload
from .network import CELL, Network
from .precision import true_float32


def sea_raft_flows(
    network: Network, batch_size: int, frames: Iterator[Frame]
) -> Iterator[tuple[Flow, Flow]]:
    """Yield both flows of each pair. A GPU runs the next batch while the caller reads this one."""
    batches = _batches(network, batch_size, frames)
    ready = next(batches, None)
    while ready is not None:
        queued = next(batches, None)
        for forward, backward in zip(*ready.wait(), strict=True):
            yield _double(forward), _double(backward)
        ready = queued


def _batches(network: Network, batch_size: int, frames: Iterator[Frame]) -> Iterator[Download]:
    """Start on `batch_size` pairs at a time, and on half as many whenever memory runs out."""
    stream = _Stream(network)
    waiting = list(islice(frames, batch_size + 1))
    while waiting:
        batch = waiting[: batch_size + (not stream.started)]
        try:
            with true_float32(network.device):
                flows = stream.advance(batch)
        except torch.OutOfMemoryError as error:
            pairs = len(batch) - (not stream.started)
            if pairs == 1:
                height, width = batch[0].shape[:2]
                raise SampleError(
                    f"One pair of {width}x{height} frames does not fit in the free memory of "
                    f"{network.device}. Use fewer workers, or lower {AEPE}.max_side"
                ) from error
            batch_size = pairs // 2
            continue
        yield Download(flows)
        del waiting[: len(batch)]
        waiting += islice(frames, max(batch_size - len(waiting), 0))


class _Stream:
    """Keeps the last frame and its features on the device, for the pair that follows."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._last: tuple[Tensor, Tensor] | None = None

    @property
    def started(self) -> bool:
        return self._last is not None

    @torch.inference_mode()
    def advance(self, frames: Sequence[Frame]) -> Tensor:
        """Half-size flows, direction x pair x H x W x 2. A failed call changes nothing."""
        network = self._network
        pixels = upload(frames, network.device).permute(0, 3, 1, 2)
        halved = functional.avg_pool2d(pixels.float(), 2)
        height, width = halved.shape[2:]
        left, right = _padding(width)
        top, bottom = _padding(height)
        images = functional.pad(halved / 127.5 - 1, (left, right, top, bottom), mode="replicate")
        images = images.to(network.dtype)
        features = network.features(images)
        if self._last is not None:
            images = torch.cat([self._last[0], images])
            features = torch.cat([self._last[1], features])
        flows = network.two_way_flows(images, features)
        flows = flows[:, :, top : top + height, left : left + width].permute(0, 2, 3, 1)
        flows = flows.contiguous().view(2, -1, height, width, 2)
        self._last = images[-1:], features[-1:]
        return flows


def _padding(size: int) -> tuple[int, int]:
    total = -size % CELL
    return total // 2, total - total // 2


def _double(flow: Flow) -> Flow:
    """Done on the host, so that a quarter as much has to leave the device."""
    return np.asarray(cv2.resize(2 * flow, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR))
