"""The moves that a video was asked to make, with none dropped or guessed."""

import contextlib
import itertools
from typing import Self, get_args

import attrs

from worldatlas_core import NotApplicable, Sample, SampleError

from .action_files import NO_REQUEST, Payload, find_payload
from .actions import (
    COUNT_KEYS,
    OTHER_KEYS,
    clean,
    condition_runs,
    listed_frame_counts,
    read_actions,
)
from .conditions import from_conditions
from .dialects import Dialect, translated
from .vocabulary import TOKENS, Axes, ambiguous, read_move, read_object, read_tokens


@attrs.frozen
class Move:
    """A direction of motion in the camera's own axes: x right, y down, z forward.

    Each number is -1, 0 or 1. An orbit is a step to one side with a turn to the other.
    """

    label: str = attrs.field(eq=False)
    translation: Axes
    rotation: Axes
    """About x (tilt up), y (pan right) and z (roll clockwise)."""


@attrs.frozen
class Segment:
    """A move and its poses, `poses[start:end]`. Neighbours share one pose."""

    move: Move
    start: int
    end: int


@attrs.frozen
class CameraRequest:
    """The moves that were asked for, in order."""

    moves: tuple[Move, ...]
    durations: tuple[int, ...]
    """How long each lasts. Only the proportions count."""
    source: str = "camera_path"
    """The field or file that they came from."""
    ignored_keys: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    """Keys such as `jump`, which ask nothing of the camera."""
    ambiguous: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    """Actions such as `w+left`, whose `left` was taken for a step and may be a turn."""

    @classmethod
    def from_sample(cls, sample: Sample, dialect: Dialect = "worldatlas") -> Self:
        """Read the sample's actions or, without any, its `camera_path`.

        Raise `NotApplicable` if nothing was asked, and `SampleError` for an unknown move.
        """
        try:
            return cls._read(sample, dialect)
        except SampleError as error:
            remedy = dialect_advice(sample, dialect)
            raise SampleError(f"{error}. {remedy}" if remedy else str(error)) from None

    @classmethod
    def _read(cls, sample: Sample, dialect: Dialect) -> Self:
        payload = find_payload(sample)
        payload.require_objects()
        path = list(filter(None, map(clean, sample.items("camera_path"))))
        try:
            actions, durations = _from_payload(payload)
            if not (actions or path):
                actions, durations = from_conditions(payload.values)
            if actions:
                return cls._of(actions, durations, payload.source, dialect)
        except SampleError as error:
            raise SampleError(f"{payload.source}: {error}") from None
        if not path:
            raise NotApplicable(NO_REQUEST)
        return cls._of(path, [1] * len(path), "camera_path", dialect)

    @classmethod
    def _of(cls, actions: list[str], durations: list[int], source: str, dialect: Dialect) -> Self:
        labels, own_durations = translated(actions, dialect)
        if not labels:
            raise SampleError("every requested move lasts for less than a frame")
        if own_durations or len(labels) != len(actions):
            durations = own_durations or [1] * len(labels)
        moves = {label: Move(label, *read_move(label)) for label in dict.fromkeys(labels)}
        named = {token for label in moves for token in read_tokens(label)}
        return cls(
            tuple(moves[label] for label in labels),
            tuple(durations),
            source,
            ignored_keys=tuple(sorted(named & OTHER_KEYS)),
            ambiguous=tuple(ambiguous(moves)) if dialect == "worldatlas" else (),
        )

    def segments(self, pose_count: int) -> list[Segment]:
        """Share the poses among the moves, after joining equal neighbours into one.

        A move too brief to last from one pose to the next has a segment of a single pose.
        """
        segments: list[Segment] = []
        total, start = sum(self.durations), 0
        for move, elapsed in zip(self.moves, itertools.accumulate(self.durations), strict=True):
            if segments and segments[-1].move == move:
                joined = segments.pop()
                move, start = joined.move, joined.start
            last = round(elapsed * (pose_count - 1) / total)
            segments.append(Segment(move, start, last + 1))
            start = last
        return segments


def dialect_advice(sample: Sample, tried: Dialect) -> str | None:
    """A sentence that names another dialect in which the whole request can be read."""
    for dialect in get_args(Dialect):
        if dialect != tried:
            with contextlib.suppress(SampleError, NotApplicable):
                request = CameraRequest._read(sample, dialect)
                if not request.ambiguous:
                    return f"To read such words, pass --set camera_error.action_dialect={dialect}"
    return None


def _from_payload(payload: Payload) -> tuple[list[str], list[int]]:
    actions = read_actions(payload.values, read_object)
    labels = actions.strings
    if actions.simultaneous and not TOKENS.keys() >= set(labels):
        return ["+".join(labels)], [1]
    if not labels:
        return [], []
    if counts := listed_frame_counts(payload.values, len(labels)):
        return labels, counts
    for key in COUNT_KEYS:
        if payload.values.get(key):
            raise SampleError(
                f"`{key}` must be {len(labels)} positive numbers, one for each action"
            )
    runs = condition_runs(payload.values)
    return labels, runs if len(runs) == len(labels) else [1] * len(labels)
