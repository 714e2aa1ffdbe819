"""How a plugin shows, in the report, where a video lost its score.

A panel returns figures as data and the report draws them, so a plugin writes no HTML and its
text is always escaped.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import attrs
from numpy.typing import ArrayLike, NDArray

from .components import Component
from .results import Result
from .samples import Frame, VideoInfo


@attrs.frozen(eq=False, kw_only=True)
class Timeline:
    """Values along the video. A click on one seeks the player there."""

    title: str
    values: Sequence[float | None]
    unit: str = ""
    first_frame: int = 0
    """The frame of the first value, counted inside the frame window."""
    higher_is_better: bool = False
    caption: str = ""
    value_range: tuple[float, float] | None = None
    """The least that the axis spans, so that it means the same from video to video."""


@attrs.frozen(eq=False, kw_only=True)
class Picture:
    """An RGB image."""

    title: str
    image: Frame
    caption: str = ""


@attrs.frozen(eq=False, kw_only=True)
class Curve:
    """A line through N x 2 points. Curves with one label share a colour."""

    label: str
    points: ArrayLike
    dashed: bool = False
    frames: Sequence[int] = ()
    """The frames of its first points, inside the frame window. A click on one seeks there."""


@attrs.frozen(eq=False, kw_only=True)
class Plot:
    """Curves in a plane, with y upwards."""

    title: str
    curves: Sequence[Curve]
    x_label: str = ""
    y_label: str = ""
    equal_axes: bool = False
    caption: str = ""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    """The least that each axis spans, so that it means the same from video to video."""
    in_paper: bool = False
    """Whether `worldatlas plot` draws it too."""


@attrs.frozen(eq=False, kw_only=True)
class Table:
    """Rows of text and numbers."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    caption: str = ""


Figure: TypeAlias = Timeline | Picture | Plot | Table


@attrs.frozen(kw_only=True)
class Scored:
    """A measured result with what the run folder kept of it. Any of the rest may be gone."""

    result: Result
    video: VideoInfo | None
    array: Callable[[str], NDArray[Any] | None]
    """An array that was kept under this key."""
    frame: Callable[[int], Frame | None]
    """A frame at its source size, counted inside the frame window."""


class Panel(Component, ABC):
    """Draws one metric's part of a case's page, for one model's video."""

    @abstractmethod
    def figures(self, scored: Scored) -> Iterable[Figure]:
        """Return what can be shown. Results of the upstream benchmark have fewer `details`."""

    def headline(self, scored: Scored) -> str | None:
        """Say in a sentence or two why the video got its score. It stands before the figures."""
        return None

    def overview(self, results: Sequence[Result]) -> Iterable[Figure]:
        """Figures for a model's page, from all its measured results of the metric."""
        return ()
