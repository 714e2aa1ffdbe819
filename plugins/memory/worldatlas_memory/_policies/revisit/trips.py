"""Finds where a path leaves a view and comes back to it."""

from collections.abc import Callable

import attrs
import numpy as np

from ..._evidence import Array

NEAR = 0.2
"""Diagonals. The largest distance between a view and its return, about 15 degrees."""
_AWAY = 0.12
"""Diagonals. The least distance that could take a good part of a view out of sight."""
_CLOSED = 1 / 3
"""A return's distance is at most this share of the farthest that the camera went."""
_MOST_PLACES = 256
"""First views that are followed up, so that time grows only in step with length."""


@attrs.frozen
class Trip:
    """One departure and return. All frames are counted inside the frame window."""

    home: int
    """The frame whose view is to be seen again."""
    start: int
    """The last time that it was seen before this trip."""
    window: range
    """The frames in which to look for the return."""
    reach: float = 0.0
    """How far the picture must move away, in diagonals. 0 if the request has no amounts."""


def trips(distances: Callable[[int], Array], count: int) -> list[Trip]:
    """Each departure once, with the earliest view that it returns to.

    `distances` gives how far each of `count` frames is from one of them, in diagonals.
    """
    found = []
    new, judged = np.ones(count, bool), np.zeros(count, bool)
    while new.any():
        home = int(new.argmax())
        distance = distances(home)
        new &= distance > NEAR / 2
        new[: home + count // _MOST_PLACES + 1] = False
        start = home
        while (visit := _next_visit(distance, start)) is not None:
            farthest, back = visit
            if not judged[farthest]:
                judged[start:back] = True
                # A model may be early or late, so all from one far point to the next is searched.
                later = _next_visit(distance, back)
                found.append(Trip(home, start, range(farthest, later[0] if later else count)))
            start = back
    return sorted(found, key=lambda trip: trip.window.start)


def _next_visit(distance: Array, start: int) -> tuple[int, int] | None:
    """The farthest frame of the next departure, and the closest of the visit that follows it."""
    ahead = distance[start:]
    risen = np.maximum.accumulate(ahead)
    back = (risen >= ahead[0] + _AWAY) & (ahead <= np.minimum(NEAR, _CLOSED * risen))
    if not back.any():
        return None
    first = int(back.argmax())
    last = first + int(np.append(back[first:], False).argmin())
    return start + int(ahead[:first].argmax()), start + first + int(ahead[first:last].argmin())
