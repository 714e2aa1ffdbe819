"""Stage 1: from a sample to the frames that each backend wants, in one pass over its video."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import attrs
import numpy as np

from ..._contract.samples import Frame, FrameWindow, Sample
from ..._contract.stages import Preprocessor
from ..plans import EvidencePlan
from .fanout import Frames

if TYPE_CHECKING:
    from ..._io.video import WindowedVideo


class Native(Preprocessor):
    """Frames as they were decoded."""

    name = "native"

    def process(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return frames


def open_video(
    sample: Sample,
    plan: EvidencePlan,
    progress: Callable[[float], None],
    window: FrameWindow | None = None,
    *,
    with_bars: bool = False,
    matrix: int | None = None,
) -> "WindowedVideo":
    """The sample's frames as the plan reads them, inside its window or another."""
    from ..._io.video import WindowedVideo, decode

    source = sample.path if sample.frames is None else np.asarray(sample.frames)
    assert source is not None
    window = window or plan.window
    return WindowedVideo(
        lambda: decode(source, as_opencv_4=plan.backend.colours == "opencv_4", matrix=matrix),
        attrs.evolve(window, fps=sample.fps or window.fps),
        progress,
        as_stored=plan.as_stored,
        with_bars=with_bars,
    )


def preprocessed(plan: EvidencePlan, frames: Frames, each: Callable[[], None]) -> Iterator[Frame]:
    """What the plan's backend reads. `each` is called for every frame, as a sign of life."""
    for frame in plan.preprocess.process(frames):
        each()
        yield frame
    frames.close()  # Else the decoder, and so all other backends, would wait.
