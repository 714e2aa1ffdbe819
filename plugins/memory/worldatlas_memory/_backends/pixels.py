"""The embedded backends."""

from collections.abc import Iterator

from worldatlas_core import Backend, Context, Frame

from .._evidence import DRIFT, REVISIT, Appearance, PictureStatistics


class Pixels(Backend[Appearance]):
    """Describes views by small copies of them. It needs no weights."""

    name = "pixels"
    metric = REVISIT
    version = "3"

    def measure(self, frames: Iterator[Frame], context: Context) -> Appearance:
        from .description import describe

        return describe(frames)


class PicturePixels(Backend[PictureStatistics]):
    """Measures the sharpness, colour and detail of a small copy. It needs no weights."""

    name = "pixels"
    metric = DRIFT
    version = "4"

    def measure(self, frames: Iterator[Frame], context: Context) -> PictureStatistics:
        from .picture import statistics

        return statistics(frames, context.fps)
