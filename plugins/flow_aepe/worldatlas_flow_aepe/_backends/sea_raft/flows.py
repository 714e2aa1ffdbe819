"""Streaming a video through the network, which sees each frame once and at half size."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from worldatlas_core import Frame, SampleError

from ..._evidence import AEPE, Flow
from ..round_trip import ReducedPair
from .devices import Download, upload
from .network import CELL, Network
from .precision import true_float32
from .reduction import Reduction

Reduce: TypeAlias = Callable[[Tensor], Sequence[Tensor]]
"""From a batch's half-size flows to what leaves the device, each with a row for each pair."""


def sea_raft_flows(
    network: Network, batch_size: int, frames: Iterator[Frame]
) -> Iterator[tuple[Flow, Flow]]:
    """Yield both flows of each pair."""
    for forward, backward in _rows(_batches(_Stream(network, torch.unbind), batch_size, frames)):
        yield _double(forward), _double(backward)


def reduced_flows(
    network: Network, batch_size: int, frames: Iterator[Frame]
) -> Iterator[ReducedPair]:
    """Yield what is needed of each pair's flows, which stay on the device."""
    first = next(frames)
    stream = _Stream(network, Reduction(first, network.device))
    for numbers, error_map, flows in _rows(_batches(stream, batch_size, chain([first], frames))):
        median_length, error = map(float, numbers)
        yield ReducedPair(median_length, error, error_map, (flows[0], flows[1]))


def _rows(batches: Iterator[Download]) -> Iterator[tuple[NDArray[Any], ...]]:
    """A GPU runs the next batch while the caller reads this one."""
    ready = next(batches, None)
    while ready is not None:
        queued = next(batches, None)
        yield from zip(*ready.wait(), strict=True)
        ready = queued


def _batches(stream: "_Stream", batch_size: int, frames: Iterator[Frame]) -> Iterator[Download]:
    """Start on `batch_size` pairs at a time, and on half as many whenever memory runs out."""
    device = stream.network.device
    waiting = list(islice(frames, batch_size + 1))
    while waiting:
        batch = waiting[: batch_size + (not stream.started)]
        try:
            with true_float32(device):
                results = stream.advance(batch)
        except torch.OutOfMemoryError as error:
            pairs = len(batch) - (not stream.started)
            if pairs == 1:
                height, width = batch[0].shape[:2]
                raise SampleError(
                    f"One pair of {width}x{height} frames does not fit in the free memory of "
                    f"{device}. Use fewer workers, or lower {AEPE}.max_side"
                ) from error
            batch_size = pairs // 2
            continue
        yield Download(results)
        del waiting[: len(batch)]
        waiting += islice(frames, max(batch_size - len(waiting), 0))


class _Stream:
    """Keeps the last frame and its features on the device, for the pair that follows."""

    def __init__(self, network: Network, reduce: Reduce) -> None:
        self.network = network
        self._reduce = reduce
        self._last: tuple[Tensor, Tensor] | None = None

    @property
    def started(self) -> bool:
        return self._last is not None

    @torch.inference_mode()
    def advance(self, frames: Sequence[Frame]) -> Sequence[Tensor]:
        """Reduce half-size flows, direction x pair x H x W x 2. A failed call changes nothing."""
        network = self.network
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
        results = self._reduce(flows.contiguous().view(2, -1, height, width, 2))
        self._last = images[-1:], features[-1:]
        return results


def _padding(size: int) -> tuple[int, int]:
    total = -size % CELL
    return total // 2, total - total // 2


def _double(flow: Flow) -> Flow:
    return np.asarray(cv2.resize(2 * flow, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR))
