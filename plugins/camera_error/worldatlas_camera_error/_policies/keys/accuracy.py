"""The share of the time in which the camera does what the held keys ask."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Policy, Sample, SampleError, Score, VideoInfo

from ..._evidence import CameraPoses, doubts
from ..._requests.moves import CameraRequest
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import spanned_frames
from ..._requests.vocabulary import TOKENS
from ..shared_poses import sharing_poses, with_estimators_doubts
from .latency import latencies
from .response import KEYS, Controls, Response

Steps: TypeAlias = NDArray[np.bool_]

ACTION_ACCURACY = sharing_poses(
    name="action_accuracy",
    title="Action accuracy",
    summary="The share of the time in which the camera does what the held keys ask.",
    policy="held_keys",
)
FIXED = "fixed"

_USUAL_FPS = 24.0
"""Sizes the averages of a video that has no frame rate. No delay is given in milliseconds then."""


@attrs.frozen
class HeldKeys(ReadsRequests, Policy[CameraPoses, CameraRequest]):
    """A step is right if the camera makes every move that is asked for, and no other."""

    name = ACTION_ACCURACY.policy
    metric = ACTION_ACCURACY.name

    def request(self, sample: Sample) -> CameraRequest:
        return self.moves(sample)

    def score(self, evidence: CameraPoses, request: CameraRequest, video: VideoInfo) -> Score:
        evidence = evidence.within(video)
        if len(evidence.poses) < 2:
            raise SampleError(f"{self.metric} needs at least two poses")
        count, kept = spanned_frames(evidence, video)
        segments = request.segments(count)
        # Keys span the whole video, as true poses do. A step takes those held halfway through it.
        middles = (np.array(kept[:-1]) + kept[1:]) // 2
        which = np.searchsorted([segment.end - 1 for segment in segments], middles, side="right")
        asked = np.array([s.move.translation + s.move.rotation for s in segments])[which]
        labels = np.array([segment.move.label for segment in segments])[which]

        frames_a_step = (kept[1] - kept[0]) * (video.source_frame_count - 1) / (count - 1)
        fps = video.fps or _rate_of(evidence, frames_a_step)
        rate = (fps or _USUAL_FPS) / frames_a_step
        response = Response.read(evidence.poses, asked, rate)
        right, moving = (response.done == asked).all(axis=1), asked.any(axis=1)
        # Standing still is free, so it earns only as much as the moves did.
        worth = np.where(moving, 1.0, right[moving].mean() if moving.any() else 1.0)

        warnings = doubts(evidence, video, needs_unit=True)
        if moving.any() and not response.done.any():
            warnings.append("no_motion")
        if len(set(which.tolist())) < which[-1] - which[0] + 1:
            warnings.append("too_few_frames")
        score = Score(
            float(np.mean(right * worth)),
            details={
                "request_source": request.source,
                **_tally(asked, labels, response.done),
                **_delays(latencies(response, asked, rate), frames_a_step, fps),
            },
            warnings=warnings,
            arrays={"controls": np.stack([response.done, asked]).astype(np.int8)},
        )
        hints = self.hints(request, evidence, video)
        return hints.added_to(with_estimators_doubts(score, evidence))


def _rate_of(evidence: CameraPoses, frames_a_step: float) -> float | None:
    """Frames a second, if a pose file has times."""
    step = 0.0 if evidence.times is None else float(np.median(np.diff(evidence.times)))
    return frames_a_step / step if step > 0 else None


def _holding(controls: Controls) -> Iterator[tuple[str, Steps]]:
    """Each single key, and no key at all, with the steps in which it holds."""
    for token, (control, sign) in KEYS.items():
        yield token, controls[:, control] == sign
    yield FIXED, np.asarray(~controls.any(axis=1))


def _tally(asked: Controls, labels: NDArray[np.str_], done: Controls) -> dict[str, Any]:
    """Each key is judged on its own control, so a dead one does not pull down its partners."""
    wanted, did = dict(_holding(asked)), dict(_holding(done))
    obeyed = dict(did)
    for token in sorted(TOKENS.keys() - wanted.keys()):
        # An orbit that is asked for by name is one move, although it takes two controls.
        named = labels == token
        wanted = {key: steps & ~named for key, steps in wanted.items()} | {token: named}
        obeyed[token] = ((done == asked) | (asked == 0)).all(axis=1)
    wanted = {token: steps for token, steps in wanted.items() if steps.any()}
    return {
        "per_move": {token: obeyed[token][steps].mean() for token, steps in wanted.items()},
        "asked_steps": {token: steps.sum() for token, steps in wanted.items()},
        "done_steps": {
            token: {key: n for key, seen in did.items() if (n := seen[steps].sum())}
            for token, steps in wanted.items()
        },
    }


def _delays(steps: dict[str, list[int]], frames_a_step: float, fps: float | None) -> dict[str, Any]:
    """Medians, in frames of the source video."""
    every = [delay for delays in steps.values() for delay in delays]
    frames = float(np.median(every)) * frames_a_step if every else None
    per_move = {token: float(np.median(delays)) * frames_a_step for token, delays in steps.items()}
    return {
        "latency_frames": frames,
        "latency_ms": 1000 * frames / fps if fps and frames is not None else None,
        "latency_frames_per_move": per_move,
        "latency_ms_per_move": {token: 1000 * n / fps for token, n in per_move.items() if fps},
    }
