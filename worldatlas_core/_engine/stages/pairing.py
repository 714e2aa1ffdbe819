"""Pairs each frame of a prediction with its true frame, and refuses videos that do not match."""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ..._contract.errors import NotApplicable, SampleError
from ..._contract.evidence import Evidence
from ..._contract.samples import GROUND_TRUTH, Frame, FrameWindow, Sample, VideoInfo
from ..._contract.stages import Context, PairedBackend
from ..._io.inputs.gt_videos import gt_video
from ..plans import EvidencePlan
from .fanout import Frames
from .fitting import Fit, Picture, check_trim, fit, part
from .offset import check_in_step, check_stride, thumbnail
from .preprocess import open_video
from .schedule import Clock, Schedule, picked

if TYPE_CHECKING:
    from ..._io.video import WindowedVideo

_UNTAGGED, _BT601 = 2, (5, 6)
"""Colour matrices by their numbers in ITU-T H.273. Untagged video is read as BT.601."""


def compare(
    backend: PairedBackend[Any],
    sample: Sample,
    plan: EvidencePlan,
    video: "WindowedVideo",
    frames: Frames,
    context: Context,
    alive: Callable[[], None],
) -> Any:
    """The backend's evidence on `frames`, which come from `video`, with what they were paired."""
    with contextlib.ExitStack() as stack:
        stack.callback(frames.close)  # Else the decoder, and so all other backends, would wait.
        pairing = _Pairing(sample, plan, video, frames, alive, stack)
        given, pairs = pairing.pairs()
        evidence = backend.compare(pairs, attrs.evolve(context, conditioning=given))
    if not isinstance(evidence, Evidence):
        return evidence
    return attrs.evolve(evidence, details={**evidence.details, GROUND_TRUTH: pairing.account()})


def judged_against(evidence: Evidence, video: VideoInfo, gt: str | None) -> list[Any]:
    """What must be equal for two models to compare. `gt` is the true video's hash."""
    told = evidence.details[GROUND_TRUTH]
    if told["own_file"]:  # Each model's file has its own copy of the true panel.
        return [None, told["first_frame"], told["stride"]]
    is_plain = told["stride"] == video.stride and not told["crop"]
    return [gt, told["first_frame"], *([] if is_plain else [told["stride"], told["crop"]])]


@contextlib.contextmanager
def blaming_the_truth() -> Iterator[None]:
    try:
        yield
    except (SampleError, NotApplicable) as error:
        raise SampleError(f"the ground-truth video cannot be used: {error}") from None


class _Pairing:
    """Making it lines the two videos up, or raises `SampleError` with the setting that would."""

    def __init__(
        self,
        sample: Sample,
        plan: EvidencePlan,
        video: "WindowedVideo",
        frames: Frames,
        alive: Callable[[], None],
        stack: contextlib.ExitStack,
    ) -> None:
        self._sample, self._plan, self._video, self._alive = sample, plan, video, alive
        self._stack, self._window, self._shared = stack, plan.window, frames
        self._first = next(frames)
        self._truth, true = self._true_frames()
        true_first = next(true)
        self._true: Iterator[Frame] = itertools.chain([true_first], true)
        self._fit = self._fitted(true_first)
        clocks = _clock(video, sample.fps or plan.window.fps), _clock(self._truth, None)
        self._schedule = Schedule.of(plan.window, video.info.stride, *clocks)
        self._check()

    def pairs(self) -> tuple[Frame | None, Iterator[tuple[Frame, Frame]]]:
        """The last conditioning frame, if there is one, and the pairs. All are preprocessed."""
        schedule, process = self._schedule, self._plan.preprocess.process
        info, own = self._video.info, self._own_frames()
        late, every = (
            n // info.stride for n in (schedule.start - info.first_frame, schedule.stride)
        )
        own = itertools.islice(own, late, None, every)
        if (first := next(own, None)) is None:
            raise SampleError("no scored frame is shown at the time of a ground-truth frame")
        self._choose_matrix(first)
        opening = schedule.true_frame(schedule.start)
        last_given = [max(min(schedule.true_frame(schedule.start - 1), opening - 1), 0)][:opening]
        numbers = itertools.chain(last_given, schedule.true_frames(schedule.start, schedule.stride))
        true = map(self._fit.apply, picked(self._true, numbers))
        given = [*itertools.islice(true, len(last_given))] or self._own_conditioning()
        return (
            next(process(iter(given)), None) if given else None,
            self._zipped(process(itertools.chain([first], own)), process(true), late, every),
        )

    def account(self) -> dict[str, Any]:
        """What was compared, for `details`."""
        schedule, window, info = self._schedule, self._window, self._truth.info
        x, y, width, height = self._fit.true
        own, true = self._sample, gt_video(self._sample)
        same = own.path == true.path if own.path else own.frames is true.frames
        left, top = window.gt_crop[:2] if window.gt_crop else (0, 0)
        is_whole = (width, height) == (info.width, info.height)
        return {
            "first_frame": schedule.true_frame(schedule.start),
            "stride": round(float(schedule.true_stride), 6),
            "crop": None if is_whole else [left + x, top + y, width, height],
            "prediction_first_frame": schedule.start,
            "prediction_stride": schedule.stride,
            "own_file": bool(window.gt_crop and same),
            "settings": window.true_settings(),
        }

    def _zipped(
        self, own: Iterator[Frame], true: Iterator[Frame], late: int, every: int
    ) -> Iterator[tuple[Frame, Frame]]:
        for count, frame in enumerate(own):
            if (partner := next(true, None)) is None:
                if len(self._video.info.holds) == 1 and count > 1:
                    return  # One picture that is held has no length of its own.
                both, timed = late + count * every, self._schedule.ratio != 1
                hint = ". If they pair frame for frame, whatever their rates, set frames.gt_stride"
                raise SampleError(
                    f"the ground truth ends before the prediction. To score the {both} frames "
                    f"that both have, set frames.count={both}"
                    + f"{hint}={self._window.stride}"
                    * (timed and not self._window.gt_stride)
                )
            yield frame, partner

    def _open(self, sample: Sample, window: FrameWindow, **options: Any) -> "WindowedVideo":
        return open_video(
            sample, self._plan, lambda _: self._alive(), window, with_bars=True, **options
        )

    def _frames(self, window: FrameWindow) -> Frames:
        """Another pass over the prediction, with its bars."""
        frames = iter(self._open(self._sample, attrs.evolve(window, fps=self._window.fps)))
        self._stack.callback(frames.close)
        return frames

    def _true_frames(self, matrix: int | None = None) -> tuple["WindowedVideo", Frames]:
        """A pass over all of the true video, with its bars."""
        from ..._io.video import cropped

        with blaming_the_truth():
            video = self._open(gt_video(self._sample), FrameWindow(), matrix=matrix)

        def read() -> Generator[Frame, None, None]:
            with blaming_the_truth(), contextlib.closing(iter(video)) as whole:
                yield from (cropped(one, self._window.gt_crop, "frames.gt_crop") for one in whole)

        self._stack.callback((frames := read()).close)
        return video, frames

    def _fitted(self, true: Frame) -> Fit:
        from ..._io.video import inside

        window, info, size = self._window, self._video.info, (true.shape[1], true.shape[0])
        own = Picture((self._first.shape[1], self._first.shape[0]), None)
        if self._video.decoding:
            check_trim(self._video.file_size, size, window)
            own = Picture(self._video.file_size, info.crop) if any(info.bars) else own
        if window.gt_crop or self._plan.as_stored:
            return fit(own, Picture(size, None), window)
        with blaming_the_truth():
            bars = self._truth.bars(true)
        return fit(own, Picture(size, inside(bars, *size) if any(bars) else None), window)

    def _own_frames(self) -> Iterator[Frame]:
        """The scored part of the prediction, from the pass that all backends share if it can."""
        frames: Iterator[Frame] = itertools.chain([self._first], self._shared)
        if self._video.decoding and any(self._video.info.bars):
            if self._video.info.crop == self._fit.scored:
                return frames
            self._shared.close()
            frames = self._frames(self._window)
        return (part(frame, self._fit.scored) for frame in frames)

    def _own_conditioning(self) -> list[Frame]:
        """Where only the prediction has conditioning frames. An audit's video has no file."""
        start = self._schedule.start
        if not (start and self._video.decoding):
            return []
        frames = self._frames(FrameWindow(start - 1, crop=self._window.crop))
        return [part(next(frames), self._fit.scored)]

    def _choose_matrix(self, first: Frame) -> None:
        """An untagged video has the other's YUV or its RGB. The first pair says which."""
        own, true = (one.decoding and one.decoding.matrix for one in (self._video, self._truth))
        if not (own and true and _UNTAGGED in (own, true)) or {own, true} <= {_UNTAGGED, *_BT601}:
            return
        errors, number = {}, self._schedule.true_frame(self._schedule.start)
        for matrix in (true, own):
            for frame in picked(self._true_frames(matrix)[1], [number]):
                errors[matrix] = np.square(self._fit.apply(frame) - first.astype("f4")).mean()
        if errors and errors[own] < errors[true]:
            self._true = self._true_frames(own)[1]

    def _check(self) -> None:
        window, info, fitted = self._window, self._video.info, self._fit
        own = self._frames(FrameWindow(crop=window.crop if self._video.decoding else info.crop))
        if self._video.decoding:
            own = (part(frame, fitted.own) for frame in own)
        ours = itertools.tee(map(thumbnail, own))
        true = self._true_frames()[1]
        theirs = itertools.tee(thumbnail(part(frame, fitted.true)) for frame in true)
        check_in_step(ours[0], theirs[0], window, self._schedule)
        if not window.gt_stride and self._video.decoding:
            counts = info.frame_count, self._truth.info.source_frame_count
            check_stride(ours[1], theirs[1], window, self._schedule, *counts)
        own.close()
        true.close()


def _clock(video: "WindowedVideo", stated: float | None) -> Clock:
    return Clock(video.info.fps, video.decoding.times.tick if video.decoding and not stated else 0)
