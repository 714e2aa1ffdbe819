"""Samples that are complete without a video, because a backend reads their other files."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .._contract.errors import NotApplicable, UsageError
from .._contract.samples import Sample
from .._contract.stages import Backend
from .settings import Config


def _may_skip_video(cls: type[Backend[Any]]) -> bool:
    return cls.frames_without_video is not Backend.frames_without_video


def stands_alone(backend: Backend[Any], sample: Sample) -> bool:
    """Whether the sample has what this backend reads instead of a video, sound or not."""
    if not _may_skip_video(type(backend)):
        return False
    try:
        return bool(backend.frames_without_video(backend.inputs(sample)))
    except Exception as error:
        return not isinstance(error, NotApplicable)


def video_check(config: Config, names: Sequence[str] | str | None) -> Callable[[Sample], bool]:
    """A test of whether a sample needs a video. It raises if another backend would need none."""
    metrics = config.select(names)

    @functools.cache
    def chosen() -> dict[str, Backend[Any]]:
        plans = (config.plan(metric) for metric in metrics if not config.fault(metric))
        return {one.kind.name: one.backend for plan in plans for one in plan.evidence}

    def needs_video(sample: Sample) -> bool:
        if any(_may_skip_video(type(backend)) for backend in chosen().values()):
            return False
        for metric in chosen():
            for name, cls in config.registry.choices("backend", metric).items():
                if stands_alone(cls(), sample):
                    raise UsageError(
                        f"`{sample.id}` has no video. To score it from its other files, add "
                        f"--set {metric}.backend={name}."
                    )
        return True

    return needs_video
