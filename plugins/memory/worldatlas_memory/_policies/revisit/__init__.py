"""Is the world the same when the camera comes back?"""

import contextlib
from typing import TYPE_CHECKING

import attrs
import numpy as np

from worldatlas_camera_error import ReadsRequests
from worldatlas_core import NotApplicable, Policy, Sample, Score, VideoInfo

from ..._evidence import REVISIT, Appearance
from .request import Asked, closed_path
from .trips import trips

if TYPE_CHECKING:
    from .returns import Return

_LOOP_SUITE = "memory_loop"
WHOLE_TRIP = 0.9
"""The share of a trip from which it counts as whole."""


@attrs.frozen
class HiddenParts(ReadsRequests, Policy[Appearance, Asked]):
    """Compares each return with the first sight of it, where that had been out of view."""

    name = "hidden_parts"
    metric = REVISIT
    version = "3"

    def request(self, sample: Sample) -> Asked:
        loop = sample.suite == _LOOP_SUITE
        with contextlib.suppress(NotApplicable):
            return Asked(self.true_poses(sample), None, loop)
        with contextlib.suppress(NotApplicable):
            return Asked(None, self.moves(sample), loop)
        return Asked(None, None, loop)

    def score(self, evidence: Appearance, request: Asked, video: VideoInfo) -> Score:
        from .returns import find_return

        asked = request.trips(evidence, video)
        outcomes = [find_return(evidence, trip) for trip in asked] or _unasked(evidence, video)
        returns = [one for one in outcomes if one]
        scores = [one.score if one else 0.0 for one in outcomes]
        completed = float(np.mean([one.completed if one else 0.0 for one in outcomes]))
        likenesses = [one.comparison.likeness for one in returns]
        worst = int(np.argmin(scores))
        home = asked[0].home if asked else returns[0].first
        arrays = {"distance": evidence.distances(home).astype(np.float32)}
        if returns:
            shown = min(returns, key=lambda one: one.score)
            returns.sort(key=lambda one: one is not shown)
            arrays["likeness_map"] = shown.comparison.spots.astype(np.float16)
        return Score(
            float(np.mean(scores)),
            details={
                "return_asked": bool(asked),
                "likeness": np.mean(likenesses) if returns else None,
                "completed": completed,
                "returns": [_record(one, video) for one in returns],
            },
            arrays=arrays,
            worst_frame=found.again if (found := outcomes[worst]) else asked[worst].window[-1],
            asked=request.canonical() if asked else None,
        )


def _unasked(appearance: Appearance, video: VideoInfo) -> "list[Return | None]":
    """The returns that the motion shows, and a last view that is plainly the first one again."""
    from .returns import find_return

    found = [find_return(appearance, one) for one in trips(appearance.distances, video.frame_count)]
    if (last := find_return(appearance, closed_path(video))) and last.recognized == 1:
        found.append(last)
    if whole := {one.again: one for one in found if one and one.completed >= WHOLE_TRIP}:
        return list(whole.values())
    raise NotApplicable("no return to an earlier view was asked for or made")


def _record(found: "Return", video: VideoInfo) -> dict[str, float]:
    return {
        "first_frame": video.frame_indices[found.first],
        "return_frame": video.frame_indices[found.again],
        "compared_share": found.comparison.compared,
        "likeness": found.comparison.likeness,
    }
