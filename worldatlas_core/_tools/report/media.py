"""Finds the files that a row names, and makes small copies that any browser shows."""

import contextlib
import itertools
import math
from pathlib import Path

import attrs
import cv2
import numpy as np

from ..._contract.errors import SampleError
from ..._contract.results import Row
from ..._contract.samples import USUAL_FPS, Crop, Frame, VideoInfo, locate
from ..._io.frame_folders import content_sha256, exists, is_sequence
from ..._io.video import cropped, decode, shown
from ..encoding import write_video

PREVIEW_BOX = (640, 360)
INPUT_BOX = (960, 720)
FIGURE_BOX = (1280, 960)

_MOST_FRAMES = 900
_QUALITY = 26


@attrs.frozen(kw_only=True)
class Preview:
    """A copy of a video, as `<stem>.mp4` with the poster `<stem>.jpg`."""

    fps: float | None
    """Of the source."""
    rate: float
    """Frames of the source in a second of the preview."""
    frames: range
    """Those of the source that it has."""


def find(typed: str | None, *folders: Path | None) -> Path | None:
    """A row's path, if it exists. A relative one starts from one of the folders, or from here."""
    for folder in (*filter(None, folders), Path()) if typed else ():
        # Such as a name that is too long, or the home of a user of another machine.
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            path = locate(str(typed), folder)
            if path.is_file() or (is_sequence(path) and exists(path)):
                return path
    return None


def scored_video(row: Row, run_folder: Path | None) -> Path:
    """The video that was scored, or raise `SampleError` saying what became of it."""
    if row.prediction_path is None:
        in_memory = "it was scored from memory, and not from a file"
        raise SampleError(in_memory if row.video_sha256 else "the run names no file for it")
    path = find(row.prediction_path, run_folder)
    if path is None:
        # The benchmark's own rows have no hashes, and only a score shows that there was a file.
        scored = not row.fingerprints and any(one.measured for one in row.metrics.values())
        if row.video_sha256 or row.video or scored:
            raise SampleError("the file was moved or deleted")
        raise SampleError("there was no such file when the run was scored")
    if row.video_sha256 and content_sha256(path) != row.video_sha256:
        raise SampleError("the file has changed since it was scored")
    return path


def input_image(row: Row, run_folder: Path | None) -> tuple[Path, Frame] | None:
    """The file that the model was given and its first frame, if they can be had."""
    path = find(row.reference_path or row.path, run_folder)
    image = read_frame(path, 0) if path else None
    return None if path is None or image is None else (path, fit(image, INPUT_BOX))


def read_frame(path: Path, index: int, info: VideoInfo | None = None) -> Frame | None:
    """A frame of a file, as it was scored if `info` says how."""
    with (
        contextlib.suppress(SampleError, OSError, StopIteration),
        contextlib.closing(iter(decode(path))) as frames,
    ):
        later = itertools.islice(shown(frames, info.holds if info else ()), index, None)
        return cropped(next(later), info.crop if info else None)
    return None


def fit(frame: Frame, box: tuple[int, int]) -> Frame:
    """Shrink a frame into a box, which is turned to suit an upright frame."""
    height, width = frame.shape[:2]
    scale = min(box[0] / max(width, height), box[1] / min(width, height))
    if scale >= 1:
        return frame
    return _resized(frame, (round(width * scale), round(height * scale)))


def _resized(frame: Frame, size: tuple[int, int]) -> Frame:
    size = (max(size[0], 2), max(size[1], 2))
    return np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), np.uint8)


def write_jpeg(path: Path, image: Frame) -> None:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes())


def write_preview(
    source: Path,
    stem: Path,
    start: int = 0,
    end: int | None = None,
    crop: Crop | None = None,
    info: VideoInfo | None = None,
) -> Preview:
    """Copy a video from `start` to `end`, or raise `SampleError`. Only a long one loses frames."""
    decoding, target = decode(source), stem.with_suffix(".mp4")
    with contextlib.closing(iter(decoding)) as decoded:
        stored = list(itertools.islice(decoded, 1))  # The times are known from then on.
        rate, holds = (info.fps, info.holds) if info else decoding.times.steady(None)
        whole = shown(itertools.chain(stored, decoded), holds)
        frames = (cropped(one, crop) for one in itertools.islice(whole, start, end))
        first = next(frames, None)
        if first is None:
            raise SampleError("the file has no frames")
        poster = fit(first, PREVIEW_BOX)
        count = end or sum(holds) or decoding.declared_count or 0
        step = max(math.ceil((count - start) / _MOST_FRAMES), 1)
        fps = min(max(round((rate or USUAL_FPS) / step, 2), 1), 120)
        size, numbers = (poster.shape[1], poster.shape[0]), itertools.count(start, step)
        kept = itertools.islice(itertools.chain([first], frames), 0, None, step)
        small = (_resized(frame, size) for frame, _ in zip(kept, numbers, strict=False))
        try:
            write_video(target, small, fps, crf=_QUALITY)
        except SampleError:
            target.unlink(missing_ok=True)
            raise
    write_jpeg(stem.with_suffix(".jpg"), poster)
    return Preview(fps=rate, rate=fps * step, frames=range(start, next(numbers), step))
