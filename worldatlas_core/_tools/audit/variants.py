"""Scores a clip with a change applied between the decoder and the metrics.

The sample itself is untouched, so its id, its manifest fields and the files beside its video
reach every plugin as they do in `score`.
"""

import contextlib
import tempfile
from collections.abc import Generator, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from ..._contract.errors import NotApplicable, SampleError
from ..._contract.samples import Frame, Sample
from ..._engine.plans import EvidencePlan
from ..._engine.sample import Outcome, Scorer, Task
from ..._engine.stages.backend import Measurement, Measurer, Need, Progress
from ..._io.plain_data import digest
from ..._io.video import WindowedVideo
from .changes import CHANGES, FEWEST_FRAMES, VERSION, Change, Variant

_MAY_BE_PIXELS = "the backend reads manifest fields, which may be in pixels of the full size"


class _Spool(Sequence[Frame]):
    """A clip's frames in a nameless temporary file: any frame at hand, and none in memory."""

    def __init__(self, sample_id: str, video: WindowedVideo) -> None:
        with contextlib.ExitStack() as on_error:
            self._file = on_error.enter_context(tempfile.TemporaryFile(buffering=0))
            with contextlib.closing(iter(video)) as frames:
                for frame in frames:
                    self._append(frame)
            self.close = on_error.pop_all().close
        self.sample_id = sample_id
        self.info = video.info

    def _append(self, frame: Frame) -> None:
        with contextlib.suppress(OSError):
            if self._file.write(frame.data) == frame.nbytes:
                return
        raise SampleError(
            f"the decoded frames do not fit in {tempfile.gettempdir()}: point TMPDIR at a larger "
            "disk, or set `frames.count`"
        )

    def __len__(self) -> int:
        return self.info.frame_count

    def __getitem__(self, index: Any) -> Any:
        frame = np.empty((self.info.height, self.info.width, 3), np.uint8)
        self._file.seek(range(len(self))[index] * frame.nbytes)
        self._file.readinto(frame.data)
        return frame


class _ChangedVideo(WindowedVideo):
    """The frames of the window, changed. Its `info` keeps their place in the source."""

    def __init__(
        self,
        clip: _Spool,
        change: Change,
        amount: float,
        seed: int,
        progress: Progress,
    ) -> None:
        self._frames = change.apply(clip, amount, np.random.default_rng(seed))
        self._progress = progress
        count = len(range(0, len(clip), change.stride))
        self.info = attrs.evolve(
            clip.info, frame_count=count, stride=clip.info.stride * change.stride
        )

    def __iter__(self) -> Generator[Frame, None, None]:
        for number, frame in enumerate(self._frames, start=1):
            self.info = attrs.evolve(self.info, height=frame.shape[0], width=frame.shape[1])
            self._progress(number / self.info.frame_count)
            frame.flags.writeable = False
            yield frame


@attrs.define
class VariantMeasurer(Measurer):
    """Measures `variant` of each sample, or the sample itself while that is None."""

    seed: int = 0
    variant: Variant | None = None
    _spools: dict[tuple[str, bool], _Spool] = attrs.Factory(dict)
    """The latest clip, as embedded backends read it and as official ones do."""

    def measure(
        self, sample: Sample, needs: Iterable[Need], progress: Progress
    ) -> dict[str, Measurement]:
        resizes = self.variant and CHANGES[self.variant.change].resizes
        by_key = {need.key: need for need in needs}
        tried = [need for need in by_key.values() if not (resizes and _reads_fields(need, sample))]
        found = super().measure(sample, tried, progress)
        return {key: found.get(key, NotApplicable(_MAY_BE_PIXELS)) for key in by_key}

    def cache_key(self, sample: Sample, need: Need) -> str:
        changed = [need.key, VERSION, self.variant, self.seed, sample.id]
        return digest(changed) if self.variant else need.key

    def open(self, sample: Sample, plan: EvidencePlan, progress: Progress) -> WindowedVideo:
        if self.variant is None:
            return super().open(sample, plan, progress)
        spool = self._spools.get(plan.reading)
        if spool is None or spool.sample_id != sample.id:
            video = super().open(sample, plan, lambda _: progress(0.0))
            if spool:
                self._spools.pop(plan.reading).close()
            spool = self._spools[plan.reading] = _Spool(sample.id, video)
        if len(spool) < FEWEST_FRAMES:
            raise NotApplicable(f"a clip needs {FEWEST_FRAMES} frames to be changed")
        change = CHANGES[self.variant.change]
        # The amount is left out, so that the grades of a fault differ in nothing else.
        seed = int(digest([self.seed, sample.id, change.name]), 16)
        return _ChangedVideo(spool, change, self.variant.amount, seed, progress)

    def close(self) -> None:
        while self._spools:
            self._spools.popitem()[1].close()
        super().close()


def _reads_fields(need: Need, sample: Sample) -> bool:
    """Whether the manifest told the backend anything about the video."""
    try:
        bare = need.plan.backend.inputs(attrs.evolve(sample, fields={}))
    except Exception:
        return True
    return digest(bare) != digest(need.inputs)


@attrs.frozen
class Trial(Task):
    """One task of an audit. Without a variant, it is the clip as it was given."""

    variant: Variant | None = None


@attrs.frozen
class TrialScorer(Scorer):
    """The worker of an audit."""

    measurer: VariantMeasurer

    def __call__(self, task: object, progress: Progress) -> Outcome:
        assert isinstance(task, Trial)
        self.measurer.variant = task.variant
        outcome = super().__call__(task, progress)
        # The names stay, since they tell the progress bar that work was done.
        return attrs.evolve(outcome, arrays={name: {} for name in outcome.arrays})
