"""What a result depends on besides the model: its video's format, and what was asked of it."""

import functools
import re
from typing import Any, NamedTuple

from ..._contract.evidence import Motion
from ..._contract.results import Result, Row
from ..._contract.samples import STILL_WORDS, USUAL_FPS, Sample, VideoInfo
from ..._contract.stages import Policy
from ..._io.plain_data import is_finite
from ..._io.sharing import shared_value
from .scales import STRICT

_CREDITED = 0.5
"""A strict score of this much credits a video with moving: a frozen one gets at most 0.2."""


class Terms(NamedTuple):
    """Two results compare only if their terms agree. None is unknown, or has no bearing."""

    size: str | None
    rate: str | None
    length: str | None
    fixed: bool | None
    """Whether the camera was asked to stand still."""
    asked: str | None
    """A hash of the request or the ground truth."""
    moves: str | None
    """The row's `camera_path`, which stands in for `asked` where a result lacks that."""


class RowTerms:
    """Reads the terms and the motion of one row's results."""

    def __init__(self, row: Row) -> None:
        self._size, self._rate, self._frames, self._per_second, least = _format(row.video)
        moves = row.fields.get("camera_path")
        typed = ",".join(map(str, moves)) if isinstance(moves, list) else str(moves or "")
        self._moves = _moves(typed)
        self.still = False
        """Whether the video barely moves, and was not asked for a fixed camera."""
        for result in row.metrics.values():
            amount: Any = result.details.get("motion")
            if amount is not None and is_finite(amount):
                slow = amount < least and not result.details.get("fixed_asked")
                self.still = slow and not _credited_with_moving(row)
                break

    def of(self, result: Result, policy: type[Policy[Any, Any]]) -> Terms:
        details, depends_on = result.details, policy.depends_on
        count, fixed = details.get("frame_count"), details.get("fixed_asked")
        reads_moves = fixed is None and policy.request is not Policy.request
        return _terms(
            self._size if "size" in depends_on else None,
            self._rate if "rate" in depends_on else None,
            (count if type(count) is int else self._frames) if "length" in depends_on else None,
            None if fixed is None else bool(fixed),
            str(details["asked"]) if "asked" in details else None,
            self._moves if reads_moves else None,
        )

    def motion(self, result: Result) -> float | None:
        """Share of the diagonal a second."""
        amount: Any = result.details.get("motion")
        return amount * self._per_second if is_finite(amount) else None


def _credited_with_moving(row: Row) -> bool:
    """The strict policies see slower movement than the core's coarse measure does."""
    scores = [
        result.normalized
        for result in row.metrics.values()
        if result.policy == STRICT and "motion" in result.details and result.normalized is not None
    ]
    return bool(scores) and min(scores) >= _CREDITED


@functools.lru_cache
def _format(video: VideoInfo | None) -> tuple[str | None, str | None, int | None, float, float]:
    if video is None:
        return None, None, None, USUAL_FPS, 0
    size = f"{video.width}x{video.height}" if video.width and video.height else None
    rate = f"{round(video.rate)} fps" if video.fps else None
    return size, rate, video.frame_count, video.rate, Motion.least(video)


@functools.lru_cache(maxsize=1 << 12)
def _moves(typed: str) -> str | None:
    items = Sample("", fields={"moves": typed}).items("moves")
    words = [re.sub("[ -]", "_", shared_value(item).lower()) for item in items]
    return ", ".join("fixed" if word in STILL_WORDS else word for word in words) or None


@functools.lru_cache(maxsize=1 << 15)
def _terms(size: str | None, rate: str | None, frames: int | None, *request: Any) -> Terms:
    """Cached, so that the models share one record."""
    return Terms(size, rate, f"{frames} frames" if frames else None, *request)
