"""The moves that a video was asked to make, with none dropped or guessed."""

import itertools
from typing import Self

import attrs

from worldatlas_core import NotApplicable, Sample, SampleError

from .action_files import NO_REQUEST, Payload, find_payload
from .actions import COUNT_KEYS, clean, condition_runs, listed_frame_counts, read_actions
from .dialects import Dialect
from .vocabulary import TOKENS, Axes, read_move, read_object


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

    @classmethod
    def from_sample(cls, sample: Sample, dialect: Dialect = "worldatlas") -> Self:
        """Read the action file or, without one, `camera_path`.

        Raise `NotApplicable` if nothing was asked, and `SampleError` for an unknown move.
        """
        payload = find_payload(sample)
        payload.require_objects()
        try:
            labels, durations = _from_payload(payload)
            moves = _moves(labels)
        except SampleError as error:
            raise SampleError(f"{payload.source}: {error}") from None
        if moves:
            return cls(moves, tuple(durations), payload.source)
        if moves := _moves(list(filter(None, map(clean, sample.items("camera_path"))))):
            return cls(moves, (1,) * len(moves))
        raise NotApplicable(NO_REQUEST)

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


def _moves(labels: list[str]) -> tuple[Move, ...]:
    distinct = {label: Move(label, *read_move(label)) for label in dict.fromkeys(labels)}
    return tuple(distinct[label] for label in labels)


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
