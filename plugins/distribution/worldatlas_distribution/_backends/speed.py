"""How long a network takes on this CPU, known before its weights are read."""

import functools
import time

_CALLS = 4
_SHARE = 0.6
"""Roughly what a whole network reaches of the speed of one convolution."""


@functools.cache
def operations_a_second() -> float:
    """Multiplications and additions, with the threads that torch has and the load there is."""
    import torch

    ones = functools.partial(torch.ones, dtype=torch.float32, device="cpu")
    clip, weight = ones(1, 64, 6, 30, 30), ones(128, 64, 3, 3, 3)
    outputs = torch.conv3d(clip, weight).numel()  # The first call also starts the threads.
    start = time.perf_counter()
    for _ in range(_CALLS):
        torch.conv3d(clip, weight)
    return _SHARE * _CALLS * 2 * outputs * weight[0].numel() / (time.perf_counter() - start)
