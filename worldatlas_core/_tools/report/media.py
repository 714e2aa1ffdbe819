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
from ..._contract.samples import USUAL_FPS, Frame, locate
from ..._io.frame_folders import content_sha256
from ..._io.video import decode
from ..encoding import write_video

PREVIEW_BOX = (640, 360)
INPUT_BOX = (960, 720)
FIGURE_BOX = (1280, 960)

_MOST_FRAMES = 900
_QUALITY = 26


@attrs.frozen(kw_only=True)
class Preview:
    """A copy of a video, as `<stem>.mp4` with the poster `<stem>.jpg`."""

    rate: float
    """Frames of the source in a second of the preview."""
    step: int
    """Frames of the source in one of the preview."""


def find(typed: str | None, run_folder: Path | None) -> Path | None:
    """A row's path, if it exists. A relative one starts from the run, or else from here."""
    for folder in (run_folder or Path(), Path()) if typed else ():
        # Such as a name that is too long, or the home of a user of another machine.
        with contextlib.suppress(OSError, ValueError, RuntimeError):
            if (path := locate(str(typed), folder)).is_file() or path.is_dir():
                return path
    return None


def scored_video(row: Row, run_folder: Path | None) -> Path:
    """The video that was scored, or raise `SampleError` saying what became of it."""
    if row.prediction_path is None:
        raise SampleError("the run names no file for it")
    path = find(row.prediction_path, run_folder)
    if path is None:
        raise SampleError("the file was moved or deleted")
    if row.video_sha256 and content_sha256(path) != row.video_sha256:
        raise SampleError("the file has changed since it was scored")
    return path


def input_image(row: Row, run_folder: Path | None) -> tuple[Path, Frame] | None:
    """The file that the model was given and its first frame, if they can be had."""
    path = find(row.reference_path or row.path, run_folder)
    image = read_frame(path, 0) if path else None
    return None if path is None or image is None else (path, fit(image, INPUT_BOX))


def read_frame(path: Path, index: int) -> Frame | None:
    with (
        contextlib.suppress(SampleError, OSError),
        contextlib.closing(iter(decode(path))) as frames,
    ):
        return next(itertools.islice(frames, index, None), None)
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


def write_preview(source: Path, stem: Path, frame_count: int | None) -> Preview:
    """Copy a video, or raise `SampleError`. Only a long one loses frames."""
    decoding, target = decode(source), stem.with_suffix(".mp4")
    with contextlib.closing(iter(decoding)) as frames:
        first = next(frames, None)
        if first is None:
            raise SampleError("the file has no frames")
        poster = fit(first, PREVIEW_BOX)
        step = math.ceil((frame_count or decoding.declared_count or 1) / _MOST_FRAMES)
        fps = min(max(round((decoding.fps or USUAL_FPS) / step, 2), 1), 120)
        size = (poster.shape[1], poster.shape[0])
        kept = itertools.islice(itertools.chain([first], frames), 0, None, step)
        try:
            write_video(target, (_resized(frame, size) for frame in kept), fps, crf=_QUALITY)
        except SampleError:
            target.unlink(missing_ok=True)
            raise
    write_jpeg(stem.with_suffix(".jpg"), poster)
    return Preview(rate=fps * step, step=step)
