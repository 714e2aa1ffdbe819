"""Turns a video, an image, a folder of images or an array into upright RGB frames."""

import contextlib
import itertools
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from ..._contract.errors import SampleError
from ..._contract.samples import Frame
from .. import media
from ..frame_folders import frame_files, is_sequence
from .truncation import is_cut_short

MAX_SIDE = 8192
MAX_FRAMES = 100_000

_UNKNOWN_COUNT = 2**30
"""The frame count in the header of an AVI that was written to a pipe."""

_ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
"""PyAV 18 refuses a file whose title is not UTF-8 unless told not to. PyAV 19 never does."""

# Containers only. A playlist under a video's name must not make FFmpeg open other files or URLs.
_DEMUXERS = "mov,avi,matroska,gif,apng,mpeg,mpegts,mpegvideo,asf,flv,ogg,yuv4mpegpipe,h264,hevc,ivf"


class Decoding:
    """Frames, one by one, or `SampleError`. The attributes are set as they become known."""

    fps: float | None = None
    declared_count: int | None = None
    """The header's word, which may be wrong."""
    is_still = False
    """Whether a single frame would be a picture, rather than a video that is too short."""

    def __iter__(self) -> Generator[Frame, None, None]:
        raise NotImplementedError


def decode(source: Path | NDArray[Any], *, as_opencv_4: bool = False) -> Decoding:
    """OpenCV 4, which the benchmark runs on, converts all video as BT.601, whatever its tag."""
    if isinstance(source, np.ndarray):
        return _Array(source)
    if is_sequence(source):
        return _Images(frame_files(source), is_still=False)
    if source.stat().st_size == 0:
        raise SampleError("the file is empty")
    if is_cut_short(source):
        raise SampleError("the file is truncated: it ends before its own structure says it should")
    if media.is_image(source):
        return _Images([source], is_still=True)
    if source.suffix.lower() == ".webp":
        return _AnimatedWebP(source)
    if source.suffix.lower() in (".gif", ".png", ".apng"):
        _check_picture(source)
    return _Container(source, as_opencv_4)


def check_limits(width: int = 0, height: int = 0, count: int = 0) -> None:
    if max(width, height) > MAX_SIDE:
        raise SampleError(f"frames of {width}x{height} exceed the limit of {MAX_SIDE} px a side")
    if count > MAX_FRAMES:
        raise SampleError(f"the video exceeds the limit of {MAX_FRAMES:,} frames")


def _check_picture(path: Path) -> None:
    """Refuse a picture by the size in its header, since decoding it would fill the memory."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            check_limits(*image.size)
    except Image.DecompressionBombError:
        raise SampleError(f"{path.name} exceeds the limit of {MAX_SIDE} px a side") from None
    except (OSError, ValueError):
        pass  # The decoder says what is wrong, or reads a kind that Pillow does not.


def _check_whole_read(path: Path) -> None:
    if path.stat().st_size > media.MAX_PICTURE_BYTES:
        raise SampleError(f"{path.name} exceeds the limit of {media.MAX_PICTURE_BYTES >> 20} MiB")
    _check_picture(path)


def _is_cut_jpeg(path: Path) -> bool:
    """OpenCV 4.10 fills the rest of such a picture with grey, and says nothing."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        try:
            with Image.open(path) as image:
                image.draft("L", (1, 1))  # The smallest size that it can decode to.
                image.load()
        except OSError:
            return True
    return False


def _rgb(bgr: NDArray[Any]) -> Frame:
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


class _Array(Decoding):
    def __init__(self, frames: NDArray[Any]) -> None:
        self._frames = frames
        self.declared_count = len(frames)

    def __iter__(self) -> Generator[Frame, None, None]:
        for frame in self._frames:
            yield np.ascontiguousarray(frame)


class _Images(Decoding):
    def __init__(self, files: list[Path], *, is_still: bool) -> None:
        self._files = files
        self.declared_count = len(files)
        self.is_still = is_still

    def __iter__(self) -> Generator[Frame, None, None]:
        for file in self._files:
            _check_whole_read(file)
            content = np.fromfile(file, np.uint8)  # `imread` cannot open every name on Windows.
            image = cv2.imdecode(content, cv2.IMREAD_COLOR) if content.size else None
            if image is None or _is_cut_jpeg(file):
                raise SampleError(f"the image {file.name} is unreadable or truncated")
            yield _rgb(image)


class _AnimatedWebP(Decoding):
    """FFmpeg cannot decode these, and OpenCV only all at once, so Pillow does."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Generator[Frame, None, None]:
        _check_whole_read(self._path)
        milliseconds = 0
        try:
            with Image.open(self._path) as animation:
                self.declared_count = getattr(animation, "n_frames", 1)
                for count, image in enumerate(ImageSequence.Iterator(animation), start=1):
                    frame = np.asarray(image.convert("RGB"))
                    milliseconds += image.info["duration"]
                    self.fps = 1000 * count / milliseconds if milliseconds else None
                    yield frame
        except (OSError, EOFError):
            raise SampleError("the animation is unreadable") from None


class _Container(Decoding):
    def __init__(self, path: Path, as_opencv_4: bool) -> None:
        self._path = path
        self._as_opencv_4 = as_opencv_4

    def __iter__(self) -> Generator[Frame, None, None]:
        count = 0
        try:
            with self._open() as container:
                for frame in self._frames(container):
                    yield frame
                    count += 1
        except av.FFmpegError as error:
            where = f"after frame {count}" if count else "as a video"
            raise SampleError(f"the file is unreadable {where}: {error.strerror}") from None

    def _open(self) -> av.container.InputContainer:
        return av.open(
            f"file:{self._path.absolute()}",
            container_options={"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"},
            **_ANY_METADATA,
        )

    def _count_packets(self, stream: int) -> int:
        """Stands in for a header without a count, as Matroska's is. Nothing is decoded."""
        with contextlib.suppress(av.FFmpegError), self._open() as container:
            packets = (one for one in container.demux(container.streams[stream]) if one.size)
            return sum(1 for _ in itertools.islice(packets, MAX_FRAMES + 1))
        return 0  # The decoder says where the damage is.

    def _frames(self, container: av.container.InputContainer) -> Generator[Frame, None, None]:
        cover_art = av.stream.Disposition.attached_pic
        stream = next((s for s in container.streams.video if not s.disposition & cover_art), None)
        if stream is None:
            raise SampleError("the file has no video stream")
        rate = stream.average_rate or stream.guessed_rate
        self.fps = float(rate) if rate else None
        self.declared_count = stream.frames if 0 < stream.frames != _UNKNOWN_COUNT else None
        self.is_still = container.format.name == "gif"
        count = self.declared_count or self._count_packets(stream.index)
        codec = stream.codec_context
        check_limits(codec.width, codec.height, count)
        codec.thread_count = 1  # Backends need the cores, and frame threads can hide errors.
        reformatter = VideoReformatter()
        for packet in container.demux(stream):
            if packet.is_discard and self.declared_count:  # Trimmed away by an edit list.
                self.declared_count -= 1
            for frame in packet.decode():
                if packet.is_corrupt or frame.is_corrupt:
                    raise SampleError(f"the video is damaged near {frame.time or 0:.2f} s")
                source = _untagged(frame) if self._as_opencv_4 else frame
                # Bicubic and BGR are OpenCV's choices. Others change 10-bit and odd-sized video.
                bgr = reformatter.reformat(
                    source, format="bgr24", interpolation="BICUBIC", threads=1
                )
                upright = np.rot90(_rgb(bgr.to_ndarray()), round(frame.rotation / 90))
                yield np.ascontiguousarray(upright)


def _untagged(frame: av.VideoFrame) -> av.VideoFrame:
    """A copy without its colour matrix, range and chroma siting, none of which OpenCV 4 reads."""
    if not frame.format.name.startswith("yuv"):
        return frame
    bare = av.VideoFrame(frame.width, frame.height, frame.format.name)
    for planes in zip(frame.planes, bare.planes, strict=True):
        old, new = (np.asarray(p, np.uint8).reshape(p.height, -1) for p in planes)
        width = min(old.shape[1], new.shape[1])
        new[:, :width] = old[:, :width]
    return bare
