"""Camera paths from above and from the side."""

from collections.abc import Iterable, Iterator

import attrs
import numpy as np

from worldatlas_core import Curve, Plot

from .._geometry import Array, X, Y, centres, lengths, rotations
from .._thresholds import DISTANCE
from .frames import Numbering

LEGEND = (
    "Solid: estimated. Dashed: requested. The camera starts at the origin, and wedges open the way"
    " it looks."
)
FULL_MOVE = 1.0
"""In MegaSAM's unit: the benchmark's step forward. A map spans at least this much."""

_WEDGES = 5
_WEDGE_SIZE = 0.08
"""As a share of the map."""
_LEAST_CLIMB = 0.2
"""The share of the map by which a path must rise or sink to be drawn from the side too."""


@attrs.frozen(eq=False)
class Stretch:
    """Part of both paths, from the pose `first` on."""

    label: str
    first: int
    recovered: Array
    requested: Array | None


def size_of(truth: Array) -> float:
    """The scale of maps and distances in a true path's unit. It is the same for every model."""
    reach = float(lengths(centres(truth) - centres(truth[0])).max())
    return reach if reach > DISTANCE.noise else FULL_MOVE


def maps(stretches: list[Stretch], frames: Numbering, size: float, caption: str) -> Iterator[Plot]:
    """Each map spans at least `size`, so that a camera which barely moves stays a dot."""
    paths = [path for s in stretches for path in (s.recovered, s.requested) if path is not None]
    extent = np.ptp(centres(np.concatenate(paths)), axis=0)
    span = max(float(extent.max()), size)

    def plot(title: str, view: Array, across: int, labels: tuple[str, str]) -> Plot:
        seen = centres(np.concatenate(paths)) @ view.T
        x, y = ((seen.min(axis=0) + seen.max(axis=0)) / 2).tolist()
        return Plot(
            title=title,
            curves=list(_curves(stretches, frames, view, across, _WEDGE_SIZE * span)),
            x_label=labels[0],
            y_label=labels[1],
            x_range=(x - size / 2, x + size / 2),
            y_range=(y - size / 2, y + size / 2),
            equal_axes=True,
        )

    above = plot("Camera path from above", np.eye(3)[[0, 2]], X, ("right", "forward"))
    compared = any(stretch.requested is not None for stretch in stretches)
    yield attrs.evolve(above, caption=caption, in_paper=compared)
    if extent[Y] > _LEAST_CLIMB * span:
        view = np.array([[0.0, 0, 1], [0, -1, 0]])
        yield plot("Camera path from the side", view, Y, ("forward", "up"))


def _curves(
    stretches: list[Stretch], frames: Numbering, view: Array, across: int, size: float
) -> Iterator[Curve]:
    """Project the paths with `view`, 2 x 3, and mark a few poses by a wedge."""
    corners = np.array([[0.0, 0.0, 0.0], [0.0, 0.0, size], [0.0, 0.0, size], [0.0, 0.0, 0.0]])
    corners[1:3, across] = -0.45 * size, 0.45 * size

    def outline(poses: Array, marked: Iterable[int]) -> Array:
        wedges = (corners @ rotations(poses[i]).T + centres(poses[i]) for i in marked)
        lifted_pen = np.full((1, 3), np.nan)
        strokes = [centres(poses), *(part for wedge in wedges for part in (lifted_pen, wedge))]
        seen: Array = np.concatenate(strokes) @ view.T
        return seen

    alone = len(stretches) == 1
    for stretch in stretches:
        last = len(stretch.recovered) - 1
        marked = np.linspace(0, last, _WEDGES if alone else 2).round().astype(int)
        points = outline(stretch.recovered, marked[1:] if stretch.first else marked)
        yield Curve(
            label=stretch.label, points=points, frames=frames.frames(stretch.first, last + 1)
        )
        if stretch.requested is not None:
            label = "requested" if alone else stretch.label
            yield Curve(label=label, points=outline(stretch.requested, [last]), dashed=True)
