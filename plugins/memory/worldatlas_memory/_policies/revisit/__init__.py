"""Is the world the same when the camera comes back?"""

import contextlib
import math
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from worldatlas_core import EvidenceSet, NotApplicable, Policy, Sample, Score, VideoInfo

from ..._evidence import REVISIT, Appearance, Array
from ..._warnings import NO_RETURN, SHORT_TRIP
from .geometry import Sight, gaps, relative
from .request import Trip, trip_of_moves, trip_of_poses
from .returns import Return, find_returns

if TYPE_CHECKING:
    from worldatlas_camera_error import CameraPoses, CameraRequest, ReadsRequests, TruePoses
else:
    try:
        from worldatlas_camera_error import ReadsRequests
    except ImportError:  # `drift` must still load. The core says what `revisit` lacks.

        class ReadsRequests:
            pass


_LOOP_SUITE = "memory_loop"
_MOST_RETURNS = 48
"""Returns that are compared, spread evenly over those that were found."""


@attrs.frozen(eq=False)
class Asked:
    """What the manifest says of a sample's camera."""

    poses: "TruePoses | None"
    moves: "CameraRequest | None"
    loop: bool
    """Whether its suite promises a closed path."""


@attrs.frozen
class HiddenParts(ReadsRequests, Policy[EvidenceSet, Asked]):
    """Compares each return with the first sight of it, where that had been out of view."""

    name = "hidden_parts"
    metric = REVISIT
    also_reads = MappingProxyType({"camera_error": "worldatlas-camera-error"})

    def request(self, sample: Sample) -> Asked:
        loop = sample.suite == _LOOP_SUITE
        with contextlib.suppress(NotApplicable):
            return Asked(self.true_poses(sample), None, loop)
        with contextlib.suppress(NotApplicable):
            return Asked(None, self.moves(sample), loop)
        return Asked(None, None, loop)

    def score(self, evidence: EvidenceSet, request: Asked, video: VideoInfo) -> Score:
        from worldatlas_camera_error import CameraPoses

        appearance, camera = evidence[Appearance], evidence[CameraPoses]
        poses = _for_each_frame(camera.within(video).poses, video)
        sight = Sight.fitted(poses, appearance.shifts, video.width, video.height)
        returns = find_returns(poses, appearance, sight)
        trip = _trip(request, camera, appearance, video)
        if not trip and not returns:
            doubt = ", though the poses are unreliable" if "unreliable" in camera.warnings else ""
            raise NotApplicable(f"no return to an earlier view was asked for or made{doubt}")

        completed = trip.completed(poses, sight.depth) if trip else 1.0
        warnings = list(camera.warnings)
        if len(camera.within(video).poses) != video.frame_count:
            warnings.append("pose_count_mismatch")
        details = {"return_asked": bool(trip), "returns": [], "likeness": None, "completed": 0.0}
        home = trip.home if trip else 0
        arrays = {"away": np.degrees(gaps(poses[home], poses, sight.depth)).astype(np.float32)}
        score = _compared(returns, appearance, poses, sight, video) if completed else None
        if score is None:
            return Score(0.0, details=details, warnings=[*warnings, NO_RETURN.code], arrays=arrays)
        return Score(
            score.details["likeness"] * completed,
            details={**details, **score.details, "completed": completed},
            warnings=[*warnings, *([SHORT_TRIP.code] if completed < 1 else [])],
            arrays={**arrays, **score.arrays},
        )


def _for_each_frame(poses: Array, video: VideoInfo) -> Array:
    """A file with another number of poses is taken to span the video."""
    if len(poses) == video.frame_count:
        return poses.astype(float)
    times = np.array(video.frame_indices) / (video.source_frame_count - 1)
    return np.asarray(poses[np.rint(times * (len(poses) - 1)).astype(int)], float)


def _trip(
    asked: Asked, camera: "CameraPoses", appearance: Appearance, video: VideoInfo
) -> Trip | None:
    if asked.poses:
        per_frame = attrs.evolve(camera, poses=_for_each_frame(camera.poses, video), times=None)
        poses = asked.poses.paired_with(per_frame, video)[1]
        if len(poses) < 2:
            return None
        shifts = appearance.shifts[: len(poses) - 1]
        return trip_of_poses(poses, Sight.fitted(poses, shifts, video.width, video.height).depth)
    if asked.moves and (trip := trip_of_moves(asked.moves, video)):
        return trip
    # The suite's paths are closed, whatever amounts we would guess for their moves.
    one_way = asked.moves is not None and len(asked.moves.moves) == 1
    return Trip() if asked.loop and not one_way else None


def _compared(
    returns: list[Return], appearance: Appearance, poses: Array, sight: Sight, video: VideoInfo
) -> Score | None:
    from .likeness import compare

    chosen = np.linspace(0, len(returns) - 1, min(len(returns), _MOST_RETURNS)).round()
    records: list[dict[str, Any]] = []
    maps = []
    for found in (returns[int(index)] for index in chosen):
        first, again = appearance.view_frames[[found.first, found.again]]
        comparison = compare(appearance, found, relative(poses[first], poses[again]), sight)
        if comparison.weight:
            maps.append(comparison.spots)
            records.append(
                {
                    "first_frame": video.frame_indices[first],
                    "return_frame": video.frame_indices[again],
                    "gap_degrees": math.degrees(gaps(poses[first], poses[[again]], sight.depth)[0]),
                    "compared_share": comparison.weight,
                    "likeness": comparison.likeness,
                }
            )
    if not records:
        return None
    weights = [record["compared_share"] for record in records]
    likeness = float(np.average([record["likeness"] for record in records], weights=weights))
    return Score(
        likeness,
        details={"likeness": likeness, "returns": records},
        arrays={"likeness_map": maps[0].astype(np.float16)},
    )
