"""Stage 2: a sample's evidence, from the cache or else from its backends, side by side."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import attrs

from ..._contract.errors import NotApplicable, SampleError, describe
from ..._contract.evidence import Evidence, Motion
from ..._contract.samples import USUAL_FPS, Sample, VideoInfo
from ..._contract.stages import Backend, Context, PairedBackend
from ..._io.cache import EvidenceCache, pack, unpack
from ..._io.files import cache_dir, slug
from ..._io.frame_folders import content_sha256, exists, is_sequence
from ..._io.inputs.gt_videos import gt_video, has_gt_video
from ..._io.plain_data import digest
from ..plans import EvidencePlan
from ..workers.allowance import core_count
from ..workers.machine import sharing_cores
from .fanout import Frames, fan_out
from .models import Models, in_turns
from .pairing import blaming_the_truth, compare
from .preprocess import open_video, preprocessed

if TYPE_CHECKING:
    from ..._io.video import WindowedVideo

Measurement: TypeAlias = tuple[Evidence, VideoInfo] | BaseException
Progress: TypeAlias = Callable[[float], None]

MISSING = "missing prediction"
_NO_RATE = (
    f"Frames that state no rate count as {USUAL_FPS:g} fps, and motion is judged by the second. "
    "If they have another, set frames.fps or the field `fps`."
)


class UnreadableVideo(SampleError):
    """The video itself is at fault, so every metric fails alike."""


def video_hash(sample: Sample) -> str | None:
    """None if the sample names no video."""
    if sample.frames is not None:
        return digest(sample.frames)
    if sample.path is None:
        return None
    try:
        if not exists(sample.path):
            raise UnreadableVideo(MISSING)
        if not (sample.path.is_file() or is_sequence(sample.path)):
            raise UnreadableVideo("the video is not a regular file")
        return content_sha256(sample.path)
    except OSError as error:
        raise UnreadableVideo(f"the file is unreadable: {error.strerror}") from None


def gt_video_hash(sample: Sample) -> str:
    if not has_gt_video(sample):
        raise NotApplicable("there is no ground-truth video: give `gt_video` or --gt-videos")
    truth = gt_video(sample)
    if truth.frames is None and not (truth.path and exists(truth.path)):
        raise SampleError(f"the ground truth {truth.path.name if truth.path else ''} is missing")
    with blaming_the_truth():
        return str(video_hash(truth))


@attrs.frozen
class Need:
    """One kind of evidence of one sample."""

    plan: EvidencePlan
    inputs: Mapping[str, Any]
    """What the backend reads of the sample."""
    video: str | None
    gt: str | None
    """The hashes of the prediction and, if the backend reads it, of the true video."""
    fps: float | None
    """The sample's field."""
    key: str
    """A hash of all that the evidence depends on."""

    @classmethod
    def of(
        cls,
        plan: EvidencePlan,
        inputs: Mapping[str, Any],
        video: str | None,
        gt: str | None = None,
        fps: float | None = None,
    ) -> Self:
        gt = gt if plan.paired else None
        key = digest([video, *filter(None, (gt, fps)), digest([plan.method, inputs])])
        return cls(plan, inputs, video, gt, fps, key)


@attrs.define
class Measurer:
    """Keeps a worker's models loaded from one sample to the next."""

    cache_bytes: float
    """The limit of the cache. With 0 it is not used."""
    log_folder: Path | None = None
    """That of the task at hand. None for the cache of whichever machine the worker is on."""
    threads: int = attrs.Factory(core_count)
    notices: list[str] = attrs.Factory(list)
    """For the user, whom a worker cannot tell itself."""
    models: Models = attrs.Factory(Models)

    def measure(
        self, sample: Sample, needs: Iterable[Need], progress: Progress
    ) -> dict[str, Measurement]:
        """Return what was found for each need, under its key."""
        found: dict[str, Measurement] = {}
        passes: dict[tuple[str, bool], list[tuple[Need, Backend[Any]]]] = {}
        distinct = {need.key: need for need in needs}
        for key, need in distinct.items():
            if cached := self._cached(sample, need):
                found[key] = cached
                continue
            try:
                backend = self.models.get(need.plan, self.notices)
            except SampleError as error:
                found[key] = error
            else:
                passes.setdefault(need.plan.reading, []).append((need, backend))
        fresh: dict[str, Measurement] = {}
        for work in in_turns(passes.values()):
            fresh |= self._run_backends(sample, work, progress)
        if fresh:
            _confirm_unchanged(sample, list(distinct.values()))
        found |= {key: self._keep(sample, distinct[key], one) for key, one in fresh.items()}
        if any(_assumes_a_rate(need.plan, found[key]) for key, need in distinct.items()):
            self.notices.append(_NO_RATE)
        return found

    def open(self, sample: Sample, plan: EvidencePlan, progress: Progress) -> "WindowedVideo":
        """An audit overrides this and `cache_key`, to measure a changed video."""
        return open_video(sample, plan, progress)

    def cache_key(self, sample: Sample, need: Need) -> str:
        return need.key

    def close(self) -> None:
        self.models.close()

    def _cached(self, sample: Sample, need: Need) -> Measurement | None:
        key, kind = self.cache_key(sample, need), need.plan.kind.evidence
        return EvidenceCache().get(key, kind) if self.cache_bytes else None

    def _keep(self, sample: Sample, need: Need, fresh: Measurement) -> Measurement:
        """Fresh evidence goes through the stored form, so that a second run cannot differ."""
        if isinstance(fresh, BaseException):
            return fresh
        evidence, video = fresh
        if not isinstance(evidence, kind := need.plan.kind.evidence):
            return TypeError(f"the backend must return a {kind.__name__}")
        try:
            content = pack(evidence, video)
            stored = unpack(content, type(evidence))
        except Exception as error:
            return SampleError(f"the evidence cannot be stored: {describe(error)}")
        cache = EvidenceCache()
        try:
            if self.cache_bytes:
                cache.put(self.cache_key(sample, need), content, self.cache_bytes)
        except OSError as error:
            self.notices.append(f"Cannot write to the cache {cache.folder}: {error.strerror}.")
        return stored

    def _run_backends(
        self, sample: Sample, work: Sequence[tuple[Need, Backend[Any]]], progress: Progress
    ) -> dict[str, Measurement]:
        if sample.path is None and sample.frames is None:
            return {need.key: _without_video(need, backend) for need, backend in work}
        shares: dict[str, float] = {}

        def advance(part: str, fraction: float) -> None:
            shares[part] = fraction
            progress(min(list(shares.values())))

        def consume(need: Need, backend: Backend[Any], frames: Frames, check: Any) -> Evidence:
            def report(fraction: float) -> None:
                check()
                advance(need.key, fraction)

            def alive() -> None:
                check()
                advance("decoding", shares["decoding"])

            logs = self.log_folder or cache_dir() / "logs"
            log_file = logs / f"{slug(sample.id)}.{backend.name}.{need.key[:8]}.log"
            context = Context(
                inputs=need.inputs,
                progress=report,
                log_file=log_file,
                fps=video.fps,
                bars=video.info.bars,
                cache_bytes=self.cache_bytes,
                frame_count=video.info.frame_count,
                again=lambda: preprocessed(
                    need.plan, iter(self.open(sample, need.plan, lambda _: None)), alive
                ),
            )
            if isinstance(backend, PairedBackend):
                evidence: Evidence = compare(
                    backend, sample, need.plan, video, frames, context, alive
                )
            else:
                evidence = backend.measure(preprocessed(need.plan, frames, alive), context)
            shares[need.key] = 1.0
            return evidence

        consumers = [self.models.watch(one[1], functools.partial(consume, *one)) for one in work]
        try:
            video = self.open(sample, work[0][0].plan, functools.partial(advance, "decoding"))
            with sharing_cores(len(work), self.threads), contextlib.closing(iter(video)) as frames:
                outcomes = fan_out(frames, consumers, self.threads)
        except NotApplicable:
            raise
        except Exception as error:
            raise UnreadableVideo(describe(error)) from None
        return {
            need.key: outcome if isinstance(outcome, BaseException) else (outcome, video.info)
            for (need, _), outcome in zip(work, outcomes, strict=True)
        }


def _assumes_a_rate(plan: EvidencePlan, found: Measurement) -> bool:
    """One picture that is held has no rate, and needs none."""
    if plan.kind.name != Motion.KIND or plan.as_stored or isinstance(found, BaseException):
        return False
    return found[1].fps is None and len(found[1].holds) != 1


def _confirm_unchanged(sample: Sample, needs: Sequence[Need]) -> None:
    """Only files are hashed again."""
    now, gt = needs[0].video, next((need.gt for need in needs if need.gt), None)
    if sample.frames is None:
        now = video_hash(sample)
    if gt and (truth := gt_video(sample)).frames is None:
        gt = video_hash(truth)
    if any(Need.of(need.plan, need.inputs, now, gt, need.fps).key != need.key for need in needs):
        raise UnreadableVideo(
            "the video or a file of its sample changed while it was being scored. "
            "Run the command again once it is written"
        )


def _without_video(need: Need, backend: Backend[Any]) -> Measurement:
    window = need.plan.window
    try:
        count = backend.frames_without_video(need.inputs) or 0
        kept = sum(map(window.holds, range(count)))
        if kept < 2:
            raise SampleError(f"{kept} of {count} frames are kept, and at least two are needed")
        evidence = backend.measure(iter(()), Context(inputs=need.inputs))
    except Exception as error:
        return error
    return evidence, VideoInfo(
        0, 0, kept, count, need.fps or window.fps, window.start, window.stride
    )
