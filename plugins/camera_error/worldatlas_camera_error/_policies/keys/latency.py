"""The delay from each change of key to the camera's response."""

import itertools
from collections import defaultdict

import numpy as np

from ..._geometry import Array
from .response import KEYS, Controls, Response, moving_mean, runs

RELEASE = "release"
"""Stands for any key that is let go while no other is pressed."""

_LONGEST = 2.0
"""Seconds. Motion that begins later is not taken for a response."""


def latencies(response: Response, asked: Controls, rate: float) -> dict[str, list[int]]:
    """For each key, the steps until the camera answered each press. Ignored presses have none.

    The keys of the first step were not changed within the video, and have none either.
    """
    found = defaultdict(list)
    longest = round(_LONGEST * rate)
    pressed = ((asked[1:] != asked[:-1]) & (asked[1:] != 0)).any(axis=1)
    for token, (control, sign) in KEYS.items():
        held = (asked[:, control] == sign).astype(int)
        speed, least = sign * response.speeds[:, control], response.least[:, control]
        spans = [*runs(held), (len(held), len(held))]
        for (before, change), (_, end), (_, again) in zip(
            spans, spans[1:], spans[2:], strict=False
        ):
            if not held[change] and pressed[change - 1]:
                continue
            # A model that makes several frames at once may answer a little early.
            first = change - min(response.window, (change - before + 1) // 2)
            span = slice(first, min(again, change + longest + response.window))
            if sign not in response.done[span, control]:
                continue
            window = min(response.window, change - before, end - change)
            step = _onset(speed[span], least[span], window, rising=bool(held[change]))
            if step is not None:
                found[token if held[change] else RELEASE].append(first + step - change)
    return dict(found)


def _onset(speed: Array, least: Array, window: int, *, rising: bool) -> int | None:
    """The first step at which a speed rises past, or falls below, half of what it is when on."""
    averaged = moving_mean(speed, window)
    on = averaged > least
    if not on.any():
        return None
    sign, half = (1 if rising else -1), np.median(averaged[on]) / 2
    beyond = sign * (averaged - half) > 0
    pairs = enumerate(itertools.pairwise(beyond), 1)
    rough = next((step for step, (earlier, later) in pairs if later and not earlier), None)
    if rough is None:
        return None
    # Averaging blurs the edge. It lies where the running total of the excess turns upwards.
    first = max(rough - window, 0)
    excess = sign * (speed[first : rough + window] - half)
    return first + int(np.concatenate([[0], np.cumsum(excess)]).argmin())
