"""Gets a sample's evidence: from the cache, or else from one decoding pass for all backends."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np

from .._contract.errors import NotApplicable, SampleError, describe
from .._contract.evidence import Evidence
from .._contract.samples import Frame, Sample, VideoInfo
from .._contract.stages import Backend, Context
from .._io.cache import EvidenceCache, pack, unpack
from .._io.files import cache_dir, slug
from .fanout import Frames, fan_out
from .models import Models
from .plans import Supply
from .workers.machine import core_count, sharing_cores

if TYPE_CHECKING:
    from .._io.video import WindowedVideo

Measurement: TypeAlias = tuple[Evidence, VideoInfo] | BaseException

MISSING = "missing prediction"


class UnreadableVideo(SampleError):
    """The video itself is at fault, so every metric fails alike."""


@attrs.frozen
class Order:
    """One piece of evidence that is wanted."""

    supply: Supply
    inputs: Mapping[str, Any]


@attrs.define
class Measurer:
    """Keeps a worker's models loaded from one sample to the next."""

    cache_enabled: bool
    log_folder: Path | None = None
    """None for the cache of whichever machine the worker is on."""
    threads: int = attrs.Factory(core_count)
    notices: list[str] = attrs.Factory(list)
    """For the user, whom a worker cannot tell itself."""
    _models: Models = attrs.Factory(Models)

    def measure(
        self,
        sample: Sample,
        orders: Mapping[str, Order],
        progress: Callable[[float], None],
        confirm: Callable[[], None] = lambda: None,
    ) -> dict[str, Measurement]:
        """Fill each order, which is filed under its cache key.

        `confirm` raises if the keys no longer hold. It is called before anything is stored.
        """
        cache = EvidenceCache()
        found: dict[str, Measurement] = {}
        passes: dict[bool, dict[str, tuple[Order, Backend[Any]]]] = {}
        for key, order in orders.items():
            kind = order.supply.instrument.owner.evidence
            if self.cache_enabled and (entry := cache.get(key, kind)):
                found[key] = entry
                continue
            try:
                backend = self._models.get(order.supply, self.notices)
            except SampleError as error:
                found[key] = error
            else:  # Official backends get other colours, and so a pass of their own.
                passes.setdefault(backend.official, {})[key] = order, backend
        fresh: dict[str, Measurement] = {}
        for work in passes.values():
            fresh |= self._run_backends(sample, work, progress)
        if fresh:
            confirm()
        for key, outcome in fresh.items():
            found[key] = (
                outcome if isinstance(outcome, BaseException) else self._keep(key, *outcome)
            )
        return found

    def open(
        self, sample: Sample, supply: Supply, progress: Callable[[float], None]
    ) -> "WindowedVideo":
        """The frames that the backend of `supply` is given."""
        from .._io.video import WindowedVideo, decode

        source = sample.path if sample.frames is None else np.asarray(sample.frames)
        assert source is not None
        decoding = decode(source, as_opencv_4=supply.backend.official)
        return WindowedVideo(decoding, supply.window, progress)

    def close(self) -> None:
        self._models.close()

    def _keep(self, key: str, evidence: Evidence, video: VideoInfo) -> Measurement:
        """Fresh evidence goes through the stored form, so that a second run cannot differ."""
        try:
            content = pack(evidence, video)
            stored = unpack(content, type(evidence))
        except Exception as error:
            return SampleError(f"the evidence cannot be stored: {describe(error)}")
        cache = EvidenceCache()
        try:
            if self.cache_enabled:
                cache.put(key, content)
        except OSError as error:
            self.notices.append(f"Cannot write to the cache {cache.folder}: {error.strerror}.")
        return stored

    def _run_backends(
        self,
        sample: Sample,
        work: Mapping[str, tuple[Order, Backend[Any]]],
        progress: Callable[[float], None],
    ) -> dict[str, Measurement]:
        shares: dict[str, float] = {}

        def advance(part: str, fraction: float) -> None:
            shares[part] = fraction
            progress(min(list(shares.values())))

        def consume(key: str, frames: Frames, check: Callable[[], None]) -> Evidence:
            order, backend = work[key]

            def report(fraction: float) -> None:
                check()
                advance(key, fraction)

            def prepared() -> Iterator[Frame]:
                for frame in order.supply.instrument.preprocess.process(frames):
                    advance("decoding", shares["decoding"])  # A sign of life.
                    yield frame
                frames.close()  # Else the decoder, and so all other backends, would wait.

            logs = self.log_folder or cache_dir() / "logs"
            log_file = logs / f"{slug(sample.id)}.{backend.name}.{key[:8]}.log"
            context = Context(
                inputs=order.inputs, progress=report, log_file=log_file, fps=video.fps
            )
            evidence = _checked(backend.measure(prepared(), context), order)
            shares[key] = 1.0
            return evidence

        if sample.path is None and sample.frames is None:
            return {key: _without_video(*item) for key, item in work.items()}
        consumers = [functools.partial(consume, key) for key in work]
        try:
            supply = next(iter(work.values()))[0].supply
            video = self.open(sample, supply, functools.partial(advance, "decoding"))
            with sharing_cores(len(work), self.threads), contextlib.closing(iter(video)) as frames:
                outcomes = fan_out(frames, consumers, self.threads)
        except NotApplicable:
            raise
        except Exception as error:
            raise UnreadableVideo(describe(error)) from None
        return {
            key: outcome if isinstance(outcome, BaseException) else (outcome, video.info)
            for key, outcome in zip(work, outcomes, strict=True)
        }


def _checked(evidence: object, order: Order) -> Evidence:
    kind = order.supply.instrument.owner.evidence
    if not isinstance(evidence, kind):
        raise TypeError(f"the backend must return a {kind.__name__}")
    return evidence


def _without_video(order: Order, backend: Backend[Any]) -> Measurement:
    window = order.supply.window
    try:
        count = backend.frames_without_video(order.inputs) or 0
        kept = sum(map(window.holds, range(count)))
        if kept < 2:
            raise SampleError(f"{kept} of {count} frames are kept, and at least two are needed")
        evidence = _checked(backend.measure(iter(()), Context(inputs=order.inputs)), order)
    except Exception as error:
        return error
    return evidence, VideoInfo(0, 0, kept, count, None, window.start, window.stride)
