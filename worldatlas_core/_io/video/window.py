"""A checked pass over what is scored of a video: the frames inside the window, less any bars."""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterator

import attrs

from ..._contract.errors import NotApplicable, SampleError
from ..._contract.samples import NO_BARS, Bars, Crop, Frame, FrameWindow, VideoInfo
from .bars import find_bars, may_have_bars
from .decoding import Decoding, check_limits
from .timing import shown


class WindowedVideo:
    """Yields at least two frames of one size, or raises.

    `info` describes them from the first frame on. Its counts are the header's until they run out:
    the whole file is decoded even if the window ends early, since only so is it checked.
    """

    info: VideoInfo
    file_size: tuple[int, int]
    decoding: Decoding | None = None
    """None if the frames are not those of a file."""

    def __init__(
        self,
        decode: Callable[[], Decoding],
        window: FrameWindow,
        progress: Callable[[float], None],
        *,
        as_stored: bool = False,
        with_bars: bool = False,
    ) -> None:
        """`as_stored` yields each stored frame once and whole, as the benchmark reads them."""
        self._decode, self._window, self._progress = decode, window, progress
        self._as_stored = as_stored
        self._with_bars = with_bars or as_stored or window.crop is not None
        self.decoding = decode()

    @property
    def fps(self) -> float | None:
        """The rate of the frames that it yields."""
        return self.info.fps and self.info.fps / self.info.stride

    def __iter__(self) -> Generator[Frame, None, None]:
        decoding, window = self.decoding, self._window
        assert decoding is not None
        count = kept = 0
        with contextlib.closing(self._checked(decoding)) as stored:
            first = next(stored)
            self.info = info = self._describe(decoding, first)
            check_limits(count=info.source_frame_count)
            pictures = (cropped(one, info.crop) for one in itertools.chain([first], stored))
            for count, frame in enumerate(shown(pictures, info.holds), start=1):
                self._progress(min(count / (info.source_frame_count or float("inf")), 1.0))
                if window.holds(count - 1):
                    kept += 1
                    yield frame
        if count == 1 and decoding.is_still:
            raise NotApplicable("a still image has no motion to measure")
        if count < 2:
            raise SampleError("the video has only one frame, and at least two are needed")
        if kept < 2:
            raise SampleError(
                f"the frame window keeps {kept} of {count} frames, and at least two are needed"
            )
        overstated = (decoding.declared_count or 0) > max(count, len(info.holds))
        self.info = attrs.evolve(
            info,
            frame_count=kept,
            source_frame_count=count,
            warnings=("frame_count_overstated",) if overstated else (),
        )

    def bars(self, first: Frame) -> Bars:
        """Those that last the whole video. Only if `first` has some is the video read for them."""
        if not may_have_bars(first):
            return NO_BARS
        with contextlib.closing(self._checked(self._decode())) as frames:
            return find_bars(self._alive(frames))

    def _alive(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self._progress(0.0)
            yield frame

    def _describe(self, decoding: Decoding, first: Frame) -> VideoInfo:
        window, (height, width) = self._window, first.shape[:2]
        self.file_size = width, height
        if self._as_stored:
            fps, holds = window.fps or decoding.fps, tuple[int, ...]()
        elif decoding.hdr:
            raise SampleError(
                f"the video is HDR ({decoding.hdr}), and the metrics are for standard range. "
                "Convert it first, as with FFmpeg's filters zscale and tonemap"
            )
        else:
            fps, holds = decoding.times.steady(window.fps)
        bars = NO_BARS if self._with_bars else self.bars(first)
        crop = inside(bars, width, height) if any(bars) else window.crop
        count = sum(holds) or len(decoding.times.durations) or decoding.declared_count or 0
        return VideoInfo(
            width=crop[2] if crop else width,
            height=crop[3] if crop else height,
            frame_count=len(range(window.start, count, window.stride)[: window.count]),
            source_frame_count=count,
            fps=fps,
            first_frame=window.start,
            stride=window.stride,
            crop=crop,
            bars=bars,
            holds=holds,
        )

    @staticmethod
    def _checked(decoding: Decoding) -> Generator[Frame, None, None]:
        width = height = 0
        with contextlib.closing(iter(decoding)) as frames:
            for index, frame in enumerate(frames):
                if not index:
                    height, width = frame.shape[:2]
                check_limits(width, height, max(index + 1, decoding.declared_count or 0))
                if frame.shape[:2] != (height, width):
                    raise SampleError(
                        f"the frame size changes from {width}x{height} to "
                        f"{frame.shape[1]}x{frame.shape[0]} at frame {index}"
                    )
                yield frame
        if not width:
            raise SampleError("the video has no frames, and at least two are needed")


def inside(bars: Bars, width: int, height: int) -> Crop:
    left, top, right, bottom = bars
    return left, top, width - left - right, height - top - bottom


def cropped(frame: Frame, crop: Crop | None, setting: str = "frames.crop") -> Frame:
    """That part of a frame, read-only."""
    if crop:
        x, y, width, height = crop
        if x + width > frame.shape[1] or y + height > frame.shape[0]:
            raise SampleError(
                f"{setting} reaches to {x + width}x{y + height}, outside the video's "
                f"{frame.shape[1]}x{frame.shape[0]}. It is x, y, width and height"
            )
        frame = frame[y : y + height, x : x + width].copy()
    frame = frame.view()
    frame.flags.writeable = False
    return frame
