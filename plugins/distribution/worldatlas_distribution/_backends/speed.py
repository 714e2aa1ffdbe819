"""How long a network takes on this CPU, known before its weights are read."""

import functools
import time
from typing import Literal

_TRIES = 3
"""The first one also starts the threads."""


@functools.cache
def operations_a_second(layer: Literal["linear", "convolution"]) -> float:
    """Multiplications and additions in one small layer of the kind that the network is made of."""
    import torch
    from torch.nn import functional

    ones = functools.partial(torch.ones, dtype=torch.float32, device="cpu")
    if layer == "linear":
        run, weight = functools.partial(functional.linear, ones(400, 1024)), ones(1024, 1024)
    else:
        run = functools.partial(functional.conv3d, ones(1, 64, 6, 30, 30))
        weight = ones(64, 64, 3, 3, 3)
    times = []
    for _ in range(_TRIES):
        start = time.perf_counter()
        outputs = run(weight).numel()
        times.append(time.perf_counter() - start)
    return 2 * outputs * weight[0].numel() / (sum(times[1:]) / (_TRIES - 1))
