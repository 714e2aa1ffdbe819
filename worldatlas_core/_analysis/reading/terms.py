"""What a result depends on besides the model: its video's format, and what was asked of it."""

import functools
import math
import re
from typing import Any, NamedTuple

from ..._contract.results import Result, Row
from ..._contract.samples import STILL_WORDS, Sample, VideoInfo
from ..._contract.stages import Policy
from ..._io.sharing import shared_value
from .scales import Scale

UNSTATED = 0


class Terms(NamedTuple):
    """Two results compare only if their terms agree. None is unknown, or has no bearing."""

    size: str | None
    rate: str | None
    length: str | None
    fps: float | None
    """The file's frame rate or `UNSTATED`, if time bears on the score."""
    fixed: bool | None
    """Whether the camera was asked to stand still."""
    asked: str | None
    """A hash of the request or the ground truth."""
    moves: str | None
    """The row's `camera_path`, which stands in for `asked` where a result lacks that."""


class Form(NamedTuple):
    """What a video's file decides. None or NaN is unknown."""

    size: str | None = None
    rate: str | None = None
    frames: int | None = None
    fps: float | None = None
    seconds: float = math.nan
    code: float = math.nan
    """A number that stands for its size and frame rate."""


class RowTerms:
    """Reads the terms of one row's results."""

    def __init__(self, row: Row) -> None:
        self.form = _form(row.video)
        self._moves = None
        if moves := row.fields.get("camera_path"):
            self._moves = _moves(",".join(map(str, moves)) if type(moves) is list else str(moves))

    def of(self, result: Result, scale: Scale) -> Terms:
        details, policy = result.details, scale.policy
        depends_on, form = policy.depends_on, self.form
        count = details.get("frame_count")
        # A true video that is nearly still may pass for still at one size and not at another.
        fixed = None if "true_motion" in details else details.get("fixed_asked")
        reads_moves = fixed is None and policy.request is not Policy.request
        return _terms(
            form.size if "size" in depends_on else None,
            form.rate if "rate" in depends_on else None,
            (count if type(count) is int else form.frames) if "length" in depends_on else None,
            form.fps if "rate" in depends_on or scale.metric.flattered_by_stillness else None,
            None if fixed is None else bool(fixed),
            str(details["asked"]) if "asked" in details else None,
            self._moves if reads_moves else None,
        )


@functools.lru_cache
def _form(video: VideoInfo | None) -> Form:
    if video is None:
        return Form()
    size = f"{video.width}x{video.height}" if video.width and video.height else None
    if video.fps is None and len(video.holds) == 1:
        return Form(size)  # A frozen GIF or a still image has neither a rate nor a length.
    return Form(
        size,
        f"{round(video.rate)} fps" if video.fps else None,
        video.frame_count,
        round(video.fps or UNSTATED, 1) if size else None,
        video.frame_count / video.rate or math.nan,
        hash((video.width, video.height, round(video.rate))) % (1 << 32) if size else math.nan,
    )


@functools.lru_cache(maxsize=1 << 12)
def _moves(typed: str) -> str | None:
    items = Sample("", fields={"moves": typed}).items("moves")
    words = [re.sub("[ -]", "_", shared_value(item).lower()) for item in items]
    return ", ".join("fixed" if word in STILL_WORDS else word for word in words) or None


@functools.lru_cache(maxsize=1 << 15)
def _terms(size: str | None, rate: str | None, frames: int | None, *rest: Any) -> Terms:
    """Cached, so that the models share one record."""
    return Terms(size, rate, f"{frames} frames" if frames else None, *rest)
