"""Turns a video, an image, a folder of images or an array into upright RGB frames."""

import contextlib
import itertools
import warnings
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from ..._contract.errors import SampleError
from ..._contract.samples import Frame
from .. import arrays, media
from ..frame_folders import frame_files, is_sequence
from .timing import Times
from .truncation import is_cut_short

MAX_SIDE = 8192
MAX_FRAMES = 100_000

_UNKNOWN_COUNT = 2**30
"""The frame count in the header of an AVI that was written to a pipe."""

_Stamp: TypeAlias = tuple[int | None, int | None]
"""A frame's start and duration, in the stream's units."""

_AHEAD_BYTES, _PACKET_BYTES = 16 * 2**20, 1024
"""How much of a file is held for its timestamps, and what holding one packet costs besides."""
_TRUNCATED = "the file is truncated: it ends before its own structure says it should"
_HDR = {16: "PQ", 18: "HLG"}
"""By the number of the transfer function in ITU-T H.273."""
_TICKS = {"gif": 0.01, "apng": 0.001, "webp": 0.001}
"""Seconds, to which writers of animated images round each frame's duration."""
_FROZEN = Times(np.array([5.0]), tick=_TICKS["webp"])
"""A frozen animation that was saved as a still lasts 5 seconds, as a usual generation does."""

_ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
"""PyAV 18 refuses a file whose title is not UTF-8 unless told not to. PyAV 19 never does."""

# Containers only. A playlist under a video's name must not make FFmpeg open other files or URLs.
_DEMUXERS = "mov,avi,matroska,gif,apng,mpeg,mpegts,mpegvideo,asf,flv,ogg,yuv4mpegpipe,h264,hevc,ivf"


class Decoding:
    """The stored frames, one by one, or `SampleError`. The attributes are set by the first."""

    fps: float | None = None
    """The mean rate."""
    times = Times()
    hdr: str | None = None
    matrix: int | None = None
    """The colour matrix that a YUV video is tagged with, by its number in ITU-T H.273."""
    declared_count: int | None = None
    """The header's word, which may be wrong."""
    is_still = False
    """Whether a single frame would be a picture, rather than a video that is too short."""

    def __iter__(self) -> Generator[Frame, None, None]:
        raise NotImplementedError


def decode(
    source: Path | NDArray[Any], *, as_opencv_4: bool = False, matrix: int | None = None
) -> Decoding:
    """OpenCV 4, which the benchmark runs on, converts all video as BT.601, whatever its tag.

    A colour `matrix` takes the place of the video's own.
    """
    if isinstance(source, np.ndarray):
        return _Array(source)
    if is_sequence(source):
        return _Images(frame_files(source), is_still=False)
    if source.stat().st_size == 0:
        raise SampleError("the file is empty")
    if media.is_array(source):
        return _SavedArray(source)
    if is_cut_short(source):
        raise SampleError(_TRUNCATED)
    if media.is_image(source):
        return _Images([source], is_still=True)
    if source.suffix.lower() == ".webp" and media.is_frozen_animation(source):
        frozen = _Images([source], is_still=True)
        frozen.times = _FROZEN
        return frozen
    if source.suffix.lower() == ".webp":
        return _AnimatedWebP(source)
    if source.suffix.lower() in (".gif", ".png", ".apng"):
        _check_picture(source)
    return _Container(source, as_opencv_4, matrix)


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
        if self._frames.dtype != np.uint8:  # No other floats are let in.
            raise SampleError(arrays.NOT_FINITE)
        for frame in self._frames:
            yield np.ascontiguousarray(frame)


class _SavedArray(Decoding):
    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Generator[Frame, None, None]:
        clip = self._mapped()
        self.declared_count = len(clip)
        check_limits(clip.shape[2], clip.shape[1], len(clip))
        value_range = arrays.likeliest_range(self._values()) if clip.dtype.kind == "f" else (0, 255)
        if clip.dtype != np.uint8 and not arrays.fits(self._values(), value_range):
            raise SampleError("the array's values are not from 0 to 1, -1 to 1 or 0 to 255")
        for values in self._values():
            yield arrays.levels(values, value_range)

    def _values(self) -> Iterator[NDArray[Any]]:
        for index in range(self.declared_count or 0):
            values = self._mapped()[index]  # One lasting map would keep all that it has read.
            if values.dtype.kind == "f" and not np.isfinite(values).all():
                raise SampleError(arrays.NOT_FINITE)
            yield values

    def _mapped(self) -> NDArray[Any]:
        if (clip := arrays.saved_clip(self._path)) is not None:
            return clip
        if arrays.announced_clip(self._path) is not None:
            raise SampleError(_TRUNCATED)
        raise SampleError("the file is no array of time x height x width, with 1 or 3 channels")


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
        self.times = Times(np.fromiter(self._milliseconds(), float) / 1000, tick=_TICKS["webp"])
        seconds = float(self.times.durations.sum())
        self.fps = round(len(self.times.durations) / seconds, 6) if seconds else None
        try:
            with Image.open(self._path) as animation:
                self.declared_count = getattr(animation, "n_frames", 1)
                for image in ImageSequence.Iterator(animation):
                    yield np.asarray(image.convert("RGB"))
        except (OSError, EOFError):
            raise SampleError("the animation is unreadable") from None

    def _milliseconds(self) -> Iterator[int]:
        """From the header of each frame's chunk. Pillow tells only by decoding the frame."""
        with self._path.open("rb") as file:
            offset = file.seek(12)
            while len(header := file.read(24)) == 24:
                if header.startswith(b"ANMF"):
                    yield int.from_bytes(header[20:23], "little")
                length = int.from_bytes(header[4:8], "little")
                offset = file.seek(offset + 8 + length + length % 2)


class _Container(Decoding):
    def __init__(self, path: Path, as_opencv_4: bool, matrix: int | None) -> None:
        self._path = path
        self._matrix = matrix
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
        container: av.container.InputContainer = av.open(
            f"file:{self._path.absolute()}",
            container_options={"format_whitelist": _DEMUXERS, "protocol_whitelist": "file"},
            **_ANY_METADATA,
        )
        return container

    def _read_ahead(
        self, packets: Iterator["av.Packet[Any]"], stream: av.VideoStream
    ) -> tuple[Iterator["av.Packet[Any]"], list[_Stamp]]:
        """The packets again, and the stamps of all. Only a large file is opened twice for them."""
        ahead, size = [], 0
        for packet in packets:
            ahead.append(packet)
            if (size := size + packet.size + _PACKET_BYTES) > _AHEAD_BYTES:
                with self._open() as container:
                    stamps = _stamps(container.demux(container.streams[stream.index]))
                return itertools.chain(ahead, packets), stamps
        return iter(ahead), _stamps(ahead)

    def _frames(self, container: av.container.InputContainer) -> Generator[Frame, None, None]:
        cover_art = av.stream.Disposition.attached_pic
        stream = next((s for s in container.streams.video if not s.disposition & cover_art), None)
        if stream is None:
            raise SampleError("the file has no video stream")
        rate = stream.average_rate or stream.guessed_rate
        self.fps = float(rate) if rate else None
        self.declared_count = stream.frames if 0 < stream.frames != _UNKNOWN_COUNT else None
        self.is_still = container.format.name == "gif"
        codec = stream.codec_context
        check_limits(codec.width, codec.height, self.declared_count or 0)
        packets, stamps = self._read_ahead(container.demux(stream), stream)
        tick = _TICKS.get(container.format.name, 0.0)
        if not tick or _states_durations(self._path):
            rates = tuple(float(one) for one in (rate, stream.guessed_rate) if one)
            self.times = Times(_durations(stamps, stream), rates, tick)
        elif len(stamps) == 1 and media.is_frozen_animation(self._path):
            self.times = _FROZEN
        codec.thread_count = 1  # Backends need the cores, and frame threads can hide errors.
        reformatter = VideoReformatter()
        for packet in packets:
            if packet.is_discard and self.declared_count:  # Trimmed away by an edit list.
                self.declared_count -= 1
            for frame in packet.decode():
                if packet.is_corrupt or frame.is_corrupt:
                    raise SampleError(f"the video is damaged near {frame.time or 0:.2f} s")
                self.hdr = _HDR.get(frame.color_trc)
                if frame.format.name.startswith("yuv"):
                    self.matrix = frame.colorspace
                    frame.colorspace = self._matrix or frame.colorspace
                source = _untagged(frame) if self._as_opencv_4 else frame
                # Bicubic and BGR are OpenCV's choices. Others change 10-bit and odd-sized video.
                bgr = reformatter.reformat(
                    source, format="bgr24", interpolation="BICUBIC", threads=1
                )
                upright = np.rot90(_rgb(bgr.to_ndarray()), round(frame.rotation / 90))
                yield np.ascontiguousarray(upright)


def _stamps(packets: Iterable["av.Packet[Any]"]) -> list[_Stamp]:
    wanted = (one for one in packets if one.size and not one.is_discard)
    stamps = [(one.pts, one.duration) for one in itertools.islice(wanted, MAX_FRAMES + 1)]
    check_limits(count=len(stamps))
    return stamps


def _durations(stamps: list[_Stamp], stream: av.VideoStream) -> NDArray[np.float64]:
    """Seconds for each frame, or none if the timestamps are unusable."""
    starts = sorted({start for start, _ in stamps if start is not None})
    if not starts or len(starts) < len(stamps):  # As when two streams were joined end to end.
        return np.empty(0)
    # Where frames are stored out of order, a packet's duration may be that of another frame.
    in_order = starts == [start for start, _ in stamps]
    end = starts[-1] + (stamps[-1][1] or 0) if in_order else starts[0] + (stream.duration or 0)
    ticks = np.diff([*starts, max(end, starts[-1])])
    return np.asarray(ticks * float(stream.time_base or 0), np.float64)


def _states_durations(animation: Path) -> bool:
    """Pillow writes none unless told to, and FFmpeg then makes up a rate."""
    with contextlib.suppress(OSError, ValueError), Image.open(animation) as image:
        return bool(image.info.get("duration") or image.info.get("default_image"))
    return True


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
