"""Did the camera make each requested move, steadily, and do nothing else?"""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from worldatlas_core import VideoInfo

from .._geometry import Array, accumulate, lengths
from .._requests.moves import CameraRequest, Segment
from .._requests.vocabulary import Axes
from .._thresholds import ANGLE, DISTANCE, Threshold, gain, stillness
from .measures import agreement, purity_of_rotation, purity_of_translation, reach
from .steps import Steps, readings

_HANDOVER = 0.1
"""The share of a segment, next to each change of move, in which the camera may do either."""
_FEWEST_STEPS_TO_TRIM = 4


@attrs.frozen(eq=False)
class MovesFit:
    """Every step of a path, judged against the move that was asked for at the time."""

    score: float
    records: list[dict[str, Any]]
    """The factors of each segment."""
    skips_moves: bool
    """Whether some moves were too brief to judge."""
    _parts: Sequence["_Part"]
    _steps: Steps

    def worst_frame(self) -> int:
        """In the move that scored least, the frame after the step that is furthest off."""
        scores = [record["segment_score"] for record in self.records]
        part = self._parts[int(np.argmin(scores))]
        # A radian weighs as much as a unit of length.
        return (
            part.first
            + int((part.translation.misses() + np.radians(part.rotation.misses())).argmax())
            + 1
        )

    def guide(self, poses: Array) -> Array:
        """Each move done well from where its segment starts, at the size it had."""
        guide = poses.copy()
        for part in self._parts:
            steps = part.translation.ideal_steps(part.steps, DISTANCE.certain / (len(poses) - 1))
            turns = part.rotation.ideal_steps(part.steps, ANGLE.certain / (len(poses) - 1))
            start, end = part.segment.start, part.segment.end
            rows = slice(start, end - 1)
            ideal = np.hstack([steps, turns + self._steps.twitches[rows]])
            guide[start + 1 : end] = self._steps.taken(poses[start], ideal, rows)[1:]
        return guide


def fit_moves(poses: Array, request: CameraRequest, video: VideoInfo) -> MovesFit:
    """Judge at least two poses, one for each scored frame."""
    requested, course = request.segments(len(poses)), request.turned(len(poses))
    fits = (_fit(one, requested, course, gain(video)) for one in readings(poses, request))
    return max(fits, key=lambda fit: fit.score)


def _fit(read: Steps, requested: list[Segment], course: Array | None, gain: float) -> MovesFit:
    moved, turned = accumulate(read.speeds[:, :3]), accumulate(read.speeds[:, 3:])
    parts = [_Part.cut(s, moved, turned, course) for s in requested if s.end - s.start > 1]
    records = _judge(parts, gain)
    if read.pitch.any():
        for part, record in zip(parts, records, strict=True):
            record["pitch"] = float(read.pitch[part.segment.start : part.segment.end - 1].mean())

    steps = np.array([part.steps for part in parts])
    scores = np.array([record["segment_score"] for record in records])
    moving = np.array([not part.idle for part in parts])
    # Standing still is free, so it earns only as much as the moves around it did.
    if moving.any():
        scores[~moving] *= np.average(scores[moving], weights=steps[moving])
    return MovesFit(
        score=float(np.average(scores, weights=steps)),
        records=records,
        skips_moves=len(parts) < len(requested),
        parts=parts,
        steps=read,
    )


@attrs.frozen(eq=False)
class _Motion:
    """The translation or the rotation of one segment, as odometry."""

    path: Array
    direction: Array
    """The unit vector that was asked for, or zeros."""
    progress: float
    """How far it went that way, had it kept its speed through the handovers."""
    course: Array | None
    """The path that it should take, if the request has amounts."""

    @classmethod
    def along(cls, axes: Axes, path: Array, steps: int, course: Array | None = None) -> "_Motion":
        direction = np.array(axes) / max(math.hypot(*axes), 1)
        progress = float((path[-1] - path[0]) @ direction) * steps / (len(path) - 1)
        return cls(path, direction, progress, course)

    @property
    def wanted(self) -> bool:
        return bool(self.direction.any())

    def heading(self) -> float:
        """How well it follows a straight line in the right direction, at an even speed."""
        straight = np.arange(len(self.path))[:, None] * self.direction
        return agreement(self.path, straight if self.course is None else self.course)

    def misses(self) -> Array:
        """How far each step is from one of their mean length in the right direction."""
        steps = np.diff(self.path, axis=0)
        return lengths(steps - self.direction * lengths(steps).mean())

    def continuity(self) -> float:
        """1, falling to 0 as a single step comes to make up all of the way forward."""
        forward = np.diff(self.path @ self.direction).clip(min=0)
        allowed = max(1 / 3, 3 / len(forward))
        if allowed >= 1 or not forward.any() or self.course is not None:
            return 1.0
        return min(1.0, float(1 - forward.max() / forward.sum()) / (1 - allowed))

    def ideal_steps(self, count: int, least: float) -> Array:
        """Equal steps in the right direction, as long as its own or at least `least`."""
        speed = float(lengths(self.path[-1] - self.path[0])) / (len(self.path) - 1)
        return np.tile(self.direction * max(speed, least), (count, 1))


@attrs.frozen(eq=False)
class _Part:
    """A segment of at least one step, without its handovers."""

    segment: Segment
    steps: int
    first: int
    """The first pose that is judged."""
    translation: _Motion
    rotation: _Motion

    @classmethod
    def cut(cls, segment: Segment, moved: Array, turned: Array, course: Array | None) -> "_Part":
        steps = segment.end - segment.start - 1
        margin = math.ceil(_HANDOVER * steps) if steps >= _FEWEST_STEPS_TO_TRIM else 0
        judged = slice(
            segment.start + margin * (segment.start > 0),
            segment.end - margin * (segment.end < len(moved)),
        )
        if course is not None and not any(segment.move.rotation):
            turned = turned - course  # A turn that was too brief for a segment of its own.
        return cls(
            segment,
            steps,
            judged.start,
            _Motion.along(segment.move.translation, moved[judged], steps),
            _Motion.along(
                segment.move.rotation,
                turned[judged],
                steps,
                None if course is None else course[judged],
            ),
        )

    @property
    def idle(self) -> bool:
        return not (self.translation.wanted or self.rotation.wanted)


@attrs.frozen
class _Pool:
    """All the segments that ask for one kind of motion, or for none, taken together.

    A request that changes every few frames has segments too short to cross a threshold. Each is
    credited with what its speed would add up to over the pool, but no more than the pool's total,
    in which noise cancels.
    """

    total: float
    steps: int
    gain: float

    def credit(self, own: float, steps: int) -> float:
        return self.gain * max(own, min(self.total, own * self.steps / steps))


def _pool(parts: Sequence[_Part], kind: str, gain: float, *, idle: bool) -> _Pool:
    members = [part for part in parts if (part.idle if idle else getattr(part, kind).wanted)]
    motions: list[_Motion] = [getattr(part, kind) for part in members]
    if idle and motions:
        total = reach(accumulate(np.concatenate([np.diff(m.path, axis=0) for m in motions])))
    else:
        total = sum(motion.progress for motion in motions)
        # A log says how far to turn, and a turn of that size counts in full.
        if asked := sum(reach(m.course) for m in motions if m.course is not None):
            gain = max(gain, ANGLE.certain / asked)
    return _Pool(total, sum(part.steps for part in members), gain)


_KINDS: dict[str, Threshold] = {"translation": DISTANCE, "rotation": ANGLE}


def _judge(parts: Sequence[_Part], gain: float) -> list[dict[str, Any]]:
    """Return the record of each segment."""
    moving = {kind: _pool(parts, kind, gain, idle=False) for kind in _KINDS}
    idle = {kind: _pool(parts, kind, gain, idle=True) for kind in _KINDS}
    return [
        {
            "label": part.segment.move.label,
            "start_frame": part.segment.start,
            "end_frame": part.segment.end,
            **(_judge_idle(part, idle) if part.idle else _judge_move(part, moving)),
        }
        for part in parts
    ]


def _judge_idle(part: _Part, pools: dict[str, _Pool]) -> dict[str, float]:
    drifts = {
        f"{kind}_drift": pool.credit(reach(getattr(part, kind).path), part.steps)
        for kind, pool in pools.items()
    }
    return drifts | {"segment_score": stillness(*drifts.values())}


def _judge_move(part: _Part, pools: dict[str, _Pool]) -> dict[str, float]:
    record, scores = {}, []
    for kind, threshold in _KINDS.items():
        motion: _Motion = getattr(part, kind)
        if not motion.wanted:
            record[f"{kind}_drift"] = reach(motion.path)
            continue
        factors = {
            f"{kind}_amount": threshold.confidence(pools[kind].credit(motion.progress, part.steps)),
            f"{kind}_heading": motion.heading(),
            f"{kind}_continuity": motion.continuity(),
        }
        record |= {f"{kind}_progress": motion.progress, **factors}
        scores.append(math.prod(factors.values()))
    purity = 1.0
    if not part.rotation.wanted:
        purity = purity_of_translation(part.translation.progress, record["rotation_drift"])
    elif not part.translation.wanted:
        purity = purity_of_rotation(part.rotation.progress, record["translation_drift"])
    return record | {"purity": purity, "segment_score": min(scores) * purity}
