"""Calls a plugin's panels, and turns their figures into what the templates draw."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ..._contract.errors import describe
from ..._contract.panels import Figure, Picture, Plot, Table, Timeline
from ..._contract.samples import VideoInfo
from ..._io.notices import log
from . import charts, media


@attrs.frozen
class Canvas:
    """Gathers the figures of one metric on one page."""

    subject: str
    """Whose figures they are, for the terminal."""
    picture_stem: Path
    video: VideoInfo | None = None
    figures: list[tuple[str, Any]] = attrs.Factory(list)
    """The name of the template's macro for each, with what it draws."""
    failures: list[str] = attrs.Factory(list)

    @contextlib.contextmanager
    def guarding(self, panel: str) -> Iterator[None]:
        """A panel that fails costs what it had yet to give, and the page says so."""
        try:
            yield
        except Exception as error:
            failure = f"The panel {panel} failed: {describe(error)}"
            if failure not in self.failures:
                self.failures.append(failure)
                log.warning("%s: %s", self.subject, failure)

    def draw(self, figures: Iterable[Figure]) -> None:
        for figure in figures:
            macro, drawn = self._laid_out(figure)
            if drawn is not None:
                self.figures.append((macro, drawn))

    def _laid_out(self, figure: Figure) -> tuple[str, Any]:
        if isinstance(figure, Timeline):
            return "timeline", charts.timeline(figure, self.video)
        if isinstance(figure, Plot):
            return "plot", charts.plot(figure, self.video)
        if isinstance(figure, Picture):
            name = f"{self.picture_stem.name}-{len(self.figures)}.jpg"
            image = media.fit(np.ascontiguousarray(figure.image), media.FIGURE_BOX)
            media.write_jpeg(self.picture_stem.with_name(name), image)
            told = {"title": figure.title, "caption": figure.caption}
            return "picture", told | {"file": name, "shape": image.shape}
        if isinstance(figure, Table):
            return "table", attrs.evolve(figure, rows=[list(row) for row in figure.rows])
        raise TypeError(f"{type(figure).__name__} is not a figure")
