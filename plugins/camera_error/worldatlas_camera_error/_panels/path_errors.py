"""Where along the video a paper's error was made, beside what standing still would get."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from worldatlas_core import Figure, Panel, Scored, Timeline

from .._geometry import invert
from .._policies.papers import PATH_ERRORS
from .._policies.papers.cami2v import SummedError
from .._policies.papers.path_error import PathError
from .frames import Numbering, fits_timeline
from .maps import LEGEND, Stretch, maps, size_of

_LEAST_SPAN = {"rad": 0.5, "relative": 1.0, "deg": 1.0}
"""Of an axis in each unit: a pan of 30 degrees, the whole path, and a brisk turn for one frame."""
_UNITS = {"rad": " rad", "deg": "°"}


def _rounded(figure: Any) -> str:
    """Three significant digits, with no exponent. What is under a millionth is rounding."""
    return np.format_float_positional(round(figure, 6), 3, fractional=False, trim="-")


class PathErrorPanel(Panel):
    """The error of each frame, and both paths as they were compared."""

    name = "path_error"
    error: ClassVar[type[PathError]]

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if "motionless_error" not in details:
            return None
        kind = "summed over" if issubclass(self.error, SummedError) else "root mean square of"
        figure, still = (_rounded(one) for one in (scored.result.raw, details["motionless_error"]))
        said = (
            f"{self.error.title} is {figure}{_UNITS.get(self.error.unit, '')} ({kind}"
            f" {details['frame_count']} frames). A camera that stands still would get {still}."
        )
        flaw = details.get("flattered")
        return f"The camera {flaw}, which this figure does not show. {said}" if flaw else said

    def figures(self, scored: Scored) -> Iterator[Figure]:
        details = scored.result.details
        if (paths := scored.array("comparison")) is not None:
            recovered, truth = invert(paths[1, 0]) @ paths
            summed = issubclass(self.error, SummedError)
            scale = "Each path is scaled to size 1." if summed else "The paths are fitted together."
            stretch = Stretch("estimated", 0, recovered, truth)
            frames = Numbering.of(scored, len(recovered))
            yield from maps([stretch], frames, size_of(truth), f"{LEGEND} {scale}")
        errors = scored.array("errors")
        if errors is not None and fits_timeline(scored, details["frame_count"]):
            # The true path's own unit has no fixed scale, but standing still gives all models one.
            span = _LEAST_SPAN.get(self.error.unit) or 2 * details["motionless_error"]
            yield Timeline(
                title=f"{self.error.title} frame by frame",
                values=errors.tolist(),
                unit=_UNITS.get(self.error.unit, "").strip(),
                value_range=(0, span),
            )


PATH_ERROR_PANELS: list[type[Panel]] = [
    type(f"{error.__name__}Panel", (PathErrorPanel,), {"metric": error.metric, "error": error})
    for error in PATH_ERRORS
]
