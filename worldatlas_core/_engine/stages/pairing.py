"""Pairs each frame of a prediction with its true frame, and refuses videos that do not match."""

import contextlib
import itertools
import math
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..._contract.errors import NotApplicable, SampleError
from ..._contract.samples import Frame, FrameWindow, Sample
from ..._io.inputs.gt_videos import gt_video
from ..plans import EvidencePlan
from .fanout import Frames
from .offset import check_in_step
from .preprocess import open_video

if TYPE_CHECKING:
    from ..._io.video import WindowedVideo

_SAME_RATE = 0.01
"""The relative difference up to which two frame rates are one: 29.97 is 30, and 24 is not 25."""


def pairs(
    sample: Sample,
    plan: EvidencePlan,
    video: "WindowedVideo",
    frames: Frames,
    alive: Callable[[], None],
) -> Generator[tuple[Frame, Frame], None, None]:
    """Yield `frames`, which come from `video`, each with its true frame. Both are preprocessed."""
    window, truth, first = plan.window, gt_video(sample), next(frames)

    def opened(which: Sample, part: FrameWindow) -> "WindowedVideo":
        return open_video(which, plan, lambda _: alive(), part)

    with blaming_the_truth():
        true_video = opened(truth, FrameWindow(window.true_start, video.info.stride))
    with contextlib.closing(_true_frames(true_video)) as true:
        true_first = next(true)
        _check_shape(first, true_first)
        _check_rate(video, true_video)
        with (
            contextlib.closing(iter(opened(sample, FrameWindow(crop=window.crop)))) as whole,
            contextlib.closing(_true_frames(opened(truth, FrameWindow()))) as true_whole,
        ):
            check_in_step(whole, true_whole, window)
        resized = (_resized(frame, first) for frame in itertools.chain([true_first], true))
        partners = plan.preprocess.process(resized)
        for count, frame in enumerate(plan.preprocess.process(itertools.chain([first], frames))):
            if (partner := next(partners, None)) is None:
                raise SampleError(
                    f"the ground truth ends before the prediction. To score the {count} frames "
                    f"that both have, set frames.count={count}"
                )
            yield frame, partner
    frames.close()  # Else the decoder, and so all other backends, would wait.


@contextlib.contextmanager
def blaming_the_truth() -> Iterator[None]:
    try:
        yield
    except (SampleError, NotApplicable) as error:
        raise SampleError(f"the ground-truth video cannot be used: {error}") from None


def _true_frames(video: "WindowedVideo") -> Frames:
    with blaming_the_truth():
        yield from video


def _check_shape(frame: Frame, true: Frame) -> None:
    """One is the other at another scale, if rounding its sides by a pixel makes it so."""
    (height, width), (tall, wide) = sorted([frame.shape[:2], true.shape[:2]])
    if abs(width * tall - height * wide) > max(tall, wide):
        raise SampleError(
            f"the prediction is {frame.shape[1]}x{frame.shape[0]} and the ground truth is "
            f"{true.shape[1]}x{true.shape[0]}, which is another shape. Crop or stretch the true "
            "video as the model's input was, or pick one panel of the prediction with "
            "frames.crop=X,Y,WIDTH,HEIGHT"
        )


def _check_rate(video: "WindowedVideo", true: "WindowedVideo") -> None:
    if video.fps and true.fps and not math.isclose(video.fps, true.fps, rel_tol=_SAME_RATE):
        raise SampleError(
            f"the prediction has a frame rate of {video.info.fps:.4g} fps and the ground "
            f"truth of {true.info.fps:.4g} fps. Save both at the same rate"
        )


def _resized(frame: Frame, like: Frame) -> Frame:
    """Pillow's bicubic filter widens as it shrinks, so it does not alias."""
    if frame.shape == like.shape:
        return frame
    from PIL import Image

    size = like.shape[1], like.shape[0]
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.BICUBIC))
