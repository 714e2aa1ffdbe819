"""Gets a sample's evidence: from the cache, or else from one decoding pass for all backends."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np
import threadpoolctl

from .._cache import EvidenceCache, pack, unpack
from .._config import FrameWindow
from .._errors import NotApplicable, SampleError, describe
from .._files import slug
from .._folders import cache_dir
from .._samples import Frame, Sample, VideoInfo
from .._stages import Context, Evidence
from .fanout import Frames, fan_out
from .machine import core_count
from .plans import Plan, set_up

if TYPE_CHECKING:
    from .._video import WindowedVideo

Measurement: TypeAlias = tuple[Evidence, VideoInfo] | BaseException


class UnreadableVideo(SampleError):
    """The video itself is at fault, so every metric fails alike."""


@attrs.frozen
class Order:
    """One piece of evidence that is wanted."""

    plan: Plan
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
    _load_errors: dict[str, str | None] = attrs.Factory(dict)

    def measure(
        self, sample: Sample, orders: Mapping[str, Order], progress: Callable[[float], None]
    ) -> dict[str, Measurement]:
        """Fill each order, which is filed under its cache key."""
        cache = EvidenceCache()
        found: dict[str, Measurement] = {}
        for key, order in orders.items():
            entry = (
                cache.get(key, order.plan.pipeline.metric.evidence) if self.cache_enabled else None
            )
            if entry:
                found[key] = entry
            elif error := self._load(order.plan):
                found[key] = SampleError(error)
        missing = {key: order for key, order in orders.items() if key not in found}
        if not missing:
            return found
        outcomes, video = self._run_backends(sample, missing, progress)
        for (key, order), outcome in zip(missing.items(), outcomes, strict=True):
            if isinstance(outcome, BaseException):
                found[key] = outcome
                continue
            try:
                # Fresh evidence goes through the stored form, so a second run cannot differ.
                content = pack(outcome, video)
                found[key] = unpack(content, order.plan.pipeline.metric.evidence)
            except Exception as error:
                found[key] = SampleError(f"the evidence cannot be stored: {describe(error)}")
            else:
                self._store(cache, key, content)
        return found

    def open(
        self, sample: Sample, window: FrameWindow, progress: Callable[[float], None]
    ) -> "WindowedVideo":
        """The frames that the backends are given."""
        from .._video import WindowedVideo, decode

        source = sample.path if sample.frames is None else np.asarray(sample.frames)
        assert source is not None
        return WindowedVideo(decode(source), window, progress)

    def _store(self, cache: EvidenceCache, key: str, content: bytes) -> None:
        try:
            if self.cache_enabled:
                cache.put(key, content)
        except OSError as error:
            self.notices.append(f"Cannot write to the cache {cache.folder}: {error.strerror}.")

    def _load(self, plan: Plan) -> str | None:
        """Load the backend's model, once. Return why that failed, if it did."""
        method = plan.evidence_method
        if method not in self._load_errors:
            self._load_errors[method] = error = _load(plan)
            if error:
                self.notices.append(f"{plan.pipeline.backend.name} cannot run: {error}")
        return self._load_errors[method]

    def _run_backends(
        self, sample: Sample, orders: Mapping[str, Order], progress: Callable[[float], None]
    ) -> tuple[list[Evidence | BaseException], VideoInfo]:
        shares: dict[str, float] = {}

        def advance(part: str, fraction: float) -> None:
            shares[part] = fraction
            progress(min(list(shares.values())))

        def consume(key: str, frames: Frames, check: Callable[[], None]) -> Evidence:
            pipeline = orders[key].plan.pipeline

            def report(fraction: float) -> None:
                check()
                advance(key, fraction)

            def prepared() -> Iterator[Frame]:
                for frame in pipeline.preprocess.process(frames):
                    advance("decoding", shares["decoding"])  # A sign of life.
                    yield frame
                frames.close()  # Else the decoder, and so all other backends, would wait.

            logs = self.log_folder or cache_dir() / "logs"
            log_file = logs / f"{slug(sample.id)}.{pipeline.backend.name}.{key[:8]}.log"
            context = Context(inputs=orders[key].inputs, progress=report, log_file=log_file)
            evidence = pipeline.backend.measure(prepared(), context)
            shares[key] = 1.0
            if not isinstance(evidence, pipeline.metric.evidence):
                raise TypeError(f"the backend must return a {pipeline.metric.evidence.__name__}")
            return evidence

        window = next(iter(orders.values())).plan.window
        consumers = [functools.partial(consume, key) for key in orders]
        # The last digits of NumPy's and SciPy's products depend on their thread count.
        blas = threadpoolctl.ThreadpoolController().select(prefix="libscipy_openblas")
        try:
            video = self.open(sample, window, functools.partial(advance, "decoding"))
            with blas.limit(limits=1), contextlib.closing(iter(video)) as frames:
                return fan_out(frames, consumers, self.threads), video.info
        except NotApplicable:
            raise
        except Exception as error:
            raise UnreadableVideo(describe(error)) from None


def _load(plan: Plan) -> str | None:
    if plan.setup.readiness is None:  # The job was prepared on another machine.
        here = set_up(plan.pipeline.backend)
        if here.problem or here.weights != plan.setup.weights:
            return here.problem or "this worker's weights differ from those the job started with"
    try:
        plan.pipeline.backend.load()
    except Exception as error:
        return describe(error)
    return None
