"""What the tracker hands to the solver: where each track is in each frame."""

import attrs
import numpy as np

from .arrays import Floats, Indices

FEWEST_TRACKS = 12
"""Fewer than this do not tie two frames together."""


@attrs.frozen(eq=False)
class View:
    """The tracks in one frame."""

    frame: int
    ids: Indices
    """Counted from 0 within a shot, in the order in which tracks begin."""
    points: Floats
    """N x 2, in pixels at the working size."""
    shades: Floats
    """The grey level at each point."""
    key: bool
    survival: float
    """The share that was found here, of the tracks that should have come from the frame before."""

    def only(self, ids: Indices, *, invert: bool = False) -> "View":
        """The same view with these tracks alone, or with all others."""
        chosen = np.isin(self.ids, ids, invert=invert)
        return attrs.evolve(
            self, ids=self.ids[chosen], points=self.points[chosen], shades=self.shades[chosen]
        )

    def shared(self, other: "View") -> tuple[Indices, Floats, Floats]:
        """The tracks that both views have: their ids, and their points here and there."""
        ids, here, there = np.intersect1d(self.ids, other.ids, True, return_indices=True)
        return ids, self.points[here], other.points[there]
