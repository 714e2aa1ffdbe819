"""The moves that a video was asked to make, with none dropped or guessed."""

import contextlib
import itertools
import math
from typing import Self

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Sample, SampleError, VideoInfo

from .._evidence import METRIC
from .._geometry import Array, accumulate
from .._timing import stride_of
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
from .dialects import OURS, VBENCH, WORLDPLAY, evident_dialect, translated
from .game_logs import TWITCH, from_game_log
from .vocabulary import TOKENS, Axes, ambiguous, is_known, read_move, read_object, read_tokens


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
    durations: tuple[float, ...]
    """How long each lasts. Only the proportions count, unless `counts_frames`."""
    source: str = "camera_path"
    """The field or file that they came from."""
    counts_frames: bool = attrs.field(default=False, kw_only=True)
    turn_rates: tuple[tuple[float, float, float], ...] = attrs.field(default=(), kw_only=True)
    """For a game's log: by how many degrees a frame each move turns about x, y and z."""
    pairing: str | None = attrs.field(default=None, kw_only=True)
    """How they belong to the frames, if the user says so: see `gt_pairing`."""
    ignored_keys: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    """Keys such as `jump`, which ask nothing of the camera."""
    as_arrows: "CameraRequest | None" = attrs.field(default=None, kw_only=True)
    """The other reading of actions such as `w+left`, whose `left` was taken for a step."""

    @classmethod
    def from_sample(cls, sample: Sample, dialect: str | None = None) -> Self:
        """Read the sample's actions or, without any, its `camera_path`.

        Raise `NotApplicable` if nothing was asked, and `SampleError` for an unknown move.
        """
        try:
            return cls._read(sample, dialect)
        except SampleError as error:
            raise SampleError(f"{error}{dialect_advice(sample, dialect)}") from None

    @classmethod
    def _read(cls, sample: Sample, dialect: str | None) -> Self:
        payload = find_payload(sample)
        payload.require_objects()
        path = list(filter(None, map(clean, sample.items("camera_path"))))
        try:
            if log := payload.game_log:
                actions, rates = from_game_log(log)
                request = cls._of(actions, [1] * len(actions), payload.source, OURS)
                return attrs.evolve(request, turn_rates=tuple(rates))
            actions, counts = _from_payload(payload)
            if not (actions or path):
                actions, counts = from_conditions(payload.values)
            if actions:
                return cls._of(actions, counts, payload.source, dialect)
        except SampleError as error:
            raise SampleError(f"{payload.source}: {error}") from None
        if not path:
            raise NotApplicable(NO_REQUEST)
        return cls._of(path, None, "camera_path", dialect)

    @classmethod
    def _of(
        cls, actions: list[str], counts: list[int] | None, source: str, dialect: str | None
    ) -> Self:
        if dialect is None and not all(map(is_known, set(actions))):
            dialect = evident_dialect(actions)
        labels, own_durations = translated(actions, dialect or OURS)
        if not labels:
            raise SampleError("every requested move lasts for less than a frame")
        counted = counts if len(labels) == len(actions) and not own_durations else None
        moves = {label: Move(label, *read_move(label)) for label in dict.fromkeys(labels)}
        named = {token for label in moves for token in read_tokens(label)}
        in_doubt = dialect is None and ambiguous(moves)
        return cls(
            tuple(moves[label] for label in labels),
            tuple(own_durations or counted or [1] * len(labels)),
            source,
            counts_frames=bool(counted),
            ignored_keys=tuple(sorted(named & OTHER_KEYS)),
            as_arrows=cls._of(actions, counts, source, WORLDPLAY) if in_doubt else None,
        )

    @property
    def details(self) -> dict[str, object]:
        """How it was read, for a result."""
        ignored = {"ignored_keys": list(self.ignored_keys)} if self.ignored_keys else {}
        return {"request_source": self.source, **ignored}

    def evident_pairing(self, video: VideoInfo) -> str | None:
        """The pairing under which its counts of frames are the video's, if there is one."""
        for frames, by_frame, spread in (
            (video.source_frame_count, "per_frame", "span"),
            (video.frame_count, "per_scored_frame", "span_scored"),
        ):
            # An action leads from one frame to the next, so the last frame needs none.
            if self.counts_frames and sum(self.durations) in (frames, frames - 1):
                return by_frame if self.turn_rates else spread
        return None if self._as_shown(video) is None else "span"

    def _as_shown(self, video: VideoInfo) -> Self | None:
        """Counted in the video's frames, if it counts the stored frames of a variable rate."""
        ends = np.cumsum([0, *self.durations])
        for count in (ends[-1], ends[-1] + 1) if self.counts_frames else ():
            if (stored := video.stored_at(count)) is not None:
                places = np.interp(
                    ends, range(len(stored) + 1), [*stored, video.source_frame_count]
                )
                places[-1] = max(places[-1], video.source_frame_count - 1)
                return attrs.evolve(self, durations=tuple(np.diff(places).tolist()))
        return None

    def within(self, video: VideoInfo, usual: str = "span_scored") -> Self:
        """The part of the request that falls on the scored frames."""
        if self.pairing in (None, "span") and (shown := self._as_shown(video)):
            return attrs.evolve(shown, counts_frames=False, pairing="span").within(video)
        pairing, window = self.pairing or self.evident_pairing(video) or usual, video.frame_indices
        ends = np.cumsum([0, *self.durations], dtype=float)
        start, frames_each = {
            "span": (0, (video.source_frame_count - 1) / ends[-1]),
            "span_scored": (window[0], (window[-1] - window[0]) / ends[-1]),
            "per_scored_frame": (window[0], window.step),
        }.get(pairing, (0, stride_of(pairing)))
        first, last = ((frame - start) / frames_each for frame in (window[0], window[-1]))
        if last > ends[-1] + 1:
            raise SampleError(
                f"under {METRIC}.gt_pairing={pairing} the actions end at frame"
                f" {start + ends[-1] * frames_each:.0f}, before the video does"
            )
        if first <= 0 and math.isclose(last, ends[-1]):
            return self
        durations = np.diff(ends.clip(first, last))
        kept = np.flatnonzero(durations > 1e-9)
        return attrs.evolve(
            self,
            moves=tuple(self.moves[index] for index in kept),
            durations=tuple(durations[kept].tolist()),
            turn_rates=self.turn_rates and tuple(self.turn_rates[index] for index in kept),
        )

    def turned(self, pose_count: int, *, twitches: bool = False) -> Array | None:
        """For a game's log: how far the camera should have turned at each pose, N x 3.

        With `twitches`, it is the sum of the turns that are too slight to ask for anything.
        """
        if not self.turn_rates:
            return None
        ends = np.cumsum([0, *self.durations])
        rates = np.array(self.turn_rates)
        rates[(np.abs(rates) < TWITCH) != twitches] = 0
        totals = accumulate(rates * np.array(self.durations)[:, None])
        moments = np.linspace(0, ends[-1], pose_count)
        return np.column_stack([np.interp(moments, ends, total) for total in totals.T])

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


def dialect_advice(sample: Sample, tried: str | None) -> str:
    """A sentence to append, which names another dialect in which the whole request can be read."""
    for dialect in (VBENCH, WORLDPLAY):
        if dialect != tried:
            with contextlib.suppress(SampleError, NotApplicable):
                CameraRequest._read(sample, dialect)
                return f". To read such words, set {METRIC}.action_dialect={dialect}"
    return ""


def _from_payload(payload: Payload) -> tuple[list[str], list[int] | None]:
    """The actions, and the frames that each lasts, if the payload says."""
    actions = read_actions(payload.values, read_object)
    labels = actions.strings
    if actions.simultaneous and not TOKENS.keys() >= set(labels):
        return ["+".join(labels)], None
    if not labels:
        return [], None
    if counts := listed_frame_counts(payload.values, len(labels)):
        return labels, counts
    for key in COUNT_KEYS:
        if payload.values.get(key):
            raise SampleError(
                f"`{key}` must be {len(labels)} positive numbers, one for each action"
            )
    runs = condition_runs(payload.values)
    return labels, runs if len(runs) == len(labels) else None
