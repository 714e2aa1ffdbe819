"""The share of the time in which the camera does what the held keys ask."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Policy, Sample, SampleError, Score, VideoInfo

from ..._ambiguity import check_request, check_unit, check_view
from ..._evidence import CameraPoses
from ..._fits.steps import readings
from ..._requests.canonical import canonical
from ..._requests.moves import CameraRequest
from ..._requests.readers import ReadsRequests
from ..._requests.vocabulary import TOKENS
from ..._thresholds import gain
from ..shared_poses import sharing_poses
from .latency import latencies
from .response import KEYS, Controls, Response, moving_mean

Steps: TypeAlias = NDArray[np.bool_]

ACTION_ACCURACY = sharing_poses(
    name="action_accuracy",
    title="Action accuracy",
    summary="The share of the time in which the camera does what the held keys ask.",
    policy="held_keys",
)
FIXED = "fixed"


@attrs.frozen
class HeldKeys(ReadsRequests, Policy[CameraPoses, CameraRequest]):
    """A step is right if the camera makes every move that is asked for, and no other."""

    name = ACTION_ACCURACY.policy
    metric = ACTION_ACCURACY.name
    version = "3"

    def request(self, sample: Sample) -> CameraRequest:
        return self.moves(sample)

    def score(self, evidence: CameraPoses, request: CameraRequest, video: VideoInfo) -> Score:
        if video.frame_count < 2:
            raise SampleError(f"{self.metric} needs at least two poses")
        video = attrs.evolve(video, fps=video.fps or _rate_of(evidence.within(video), video))
        # Keys span the whole video, as true poses do.
        moves = request.within(video, "span")
        segments = moves.segments(video.frame_count)
        steps = [segment.end - segment.start - 1 for segment in segments]
        labels = np.repeat([segment.move.label for segment in segments], steps)

        def respond(other: CameraPoses) -> Response:
            poses, course = other.within(video).poses, moves.turned(video.frame_count)
            read = readings(poses, moves)
            return max(
                (Response.read(one, video.rate, gain(video), course) for one in read), key=_accuracy
            )

        def score_of(other: CameraPoses) -> float:
            return _accuracy(respond(other))

        response = respond(evidence)
        check_request(request, evidence, video, "span")
        check_unit(_accuracy(response), score_of, evidence)
        check_view(score_of, evidence)
        asked, done = response.asked, response.done
        misses = moving_mean((done != asked).sum(axis=1, dtype=float), response.window)
        return Score(
            _accuracy(response),
            details={
                **request.details,
                **_tally(asked, labels, done),
                **_delays(latencies(response, asked, video.rate), video.stride, video.fps),
            },
            warnings=[] if all(steps) else ["too_few_frames"],
            arrays={"controls": np.stack([done, asked]).astype(np.int8)},
            worst_frame=int(misses.argmax()) + 1 if misses.any() else None,
            asked=canonical(request),
        )


def _accuracy(response: Response) -> float:
    right, moving = (response.done == response.asked).all(axis=1), response.asked.any(axis=1)
    # Standing still is free, so it earns only as much as the moves did.
    worth = np.where(moving, 1.0, right[moving].mean() if moving.any() else 1.0)
    return float(np.mean(right * worth))


def _rate_of(evidence: CameraPoses, video: VideoInfo) -> float | None:
    """Frames a second, if a pose file has times that do not merely count frames."""
    step = 0.0 if evidence.times is None else float(np.median(np.diff(evidence.times)))
    return video.stride / step if 0 < step < video.stride else None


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
