"""A checked pass over a video: the frames inside the window, then what it turned out to be."""

import contextlib
from collections.abc import Callable, Generator

from ..._contract.errors import NotApplicable, SampleError
from ..._contract.samples import Crop, Frame, FrameWindow, VideoInfo
from .decoding import Decoding, check_limits


class WindowedVideo:
    """Yields at least two frames of one size, or raises. `info` is set when they run out.

    The whole file is decoded even if the window ends early: only so is it counted and checked.
    """

    info: VideoInfo

    def __init__(
        self, decoding: Decoding, window: FrameWindow, progress: Callable[[float], None]
    ) -> None:
        self._decoding = decoding
        self._window = window
        self._progress = progress

    @property
    def stride(self) -> int:
        """Frames of the source for each that it yields."""
        return self.info.stride if hasattr(self, "info") else self._window.stride

    @property
    def fps(self) -> float | None:
        """The rate of the frames that it yields. Known once it has yielded one."""
        return self._decoding.fps and self._decoding.fps / self._window.stride

    def __iter__(self) -> Generator[Frame, None, None]:
        decoding, window = self._decoding, self._window
        width = height = decoded = kept = 0
        with contextlib.closing(iter(decoding)) as frames:
            for decoded, frame in enumerate(frames, start=1):
                if decoded == 1:
                    height, width = frame.shape[:2]
                check_limits(width, height, max(decoded, decoding.declared_count or 0))
                if frame.shape[:2] != (height, width):
                    raise SampleError(
                        f"the frame size changes from {width}x{height} to "
                        f"{frame.shape[1]}x{frame.shape[0]} at frame {decoded - 1}"
                    )
                self._progress(min(decoded / (decoding.declared_count or float("inf")), 1.0))
                if window.holds(decoded - 1):
                    kept += 1
                    frame = _cropped(frame, window.crop) if window.crop else frame.view()
                    frame.flags.writeable = False
                    yield frame
        if decoded == 1 and decoding.is_still:
            raise NotApplicable("a still image has no motion to measure")
        if decoded < 2:
            found = "only one frame" if decoded else "no frames"
            raise SampleError(f"the video has {found}, and at least two are needed")
        if kept < 2:
            raise SampleError(
                f"the frame window keeps {kept} of {decoded} frames, and at least two are needed"
            )
        width, height = window.crop[2:] if window.crop else (width, height)
        overstated = (decoding.declared_count or 0) > decoded
        self.info = VideoInfo(
            width=width,
            height=height,
            frame_count=kept,
            source_frame_count=decoded,
            fps=decoding.fps,
            first_frame=window.start,
            stride=window.stride,
            warnings=("frame_count_overstated",) if overstated else (),
            crop=window.crop,
        )


def _cropped(frame: Frame, crop: Crop) -> Frame:
    x, y, width, height = crop
    if x + width > frame.shape[1] or y + height > frame.shape[0]:
        raise SampleError(
            f"frames.crop reaches to {x + width}x{y + height}, outside the video's "
            f"{frame.shape[1]}x{frame.shape[0]}. It is x, y, width and height"
        )
    return frame[y : y + height, x : x + width].copy()
