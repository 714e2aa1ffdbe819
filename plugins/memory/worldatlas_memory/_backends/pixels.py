"""The embedded backend."""

from collections.abc import Iterator

from worldatlas_core import Backend, Context, Frame

from .._evidence import REVISIT, Appearance


class Pixels(Backend[Appearance]):
    """Describes views by small copies of them. It needs no weights."""

    name = "pixels"
    metric = REVISIT

    def measure(self, frames: Iterator[Frame], context: Context) -> Appearance:
        from .description import describe

        return describe(frames)
