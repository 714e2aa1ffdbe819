"""The poses that a video should have, and which of them belongs to which estimated pose."""

import contextlib
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import NotApplicable, Sample, SampleError, VideoInfo

from .._evidence import METRIC, CameraPoses
from .._geometry import Array, interpolate
from .._pose_files import Reading, Trajectory, as_convention, read_field, read_poses
from .._timing import Stamps, whole
from .actions import flag

_TIME_SLACK = 0.01
"""Poses within this many seconds of each other count as simultaneous, as they do in evo."""
_MOST_UNPAIRED = 0.1
"""The share of a video that may go without a pair before the user is told."""


@attrs.frozen(eq=False)
class Pairs:
    """Estimated and true poses, one for one."""

    poses: Array
    truth: Array
    frames: NDArray[Any] | None
    """The frame of each pair, counted inside the window, if that is known."""
    share: float
    """How much of the video has a pair."""
    details: dict[str, object]
    """How they were read and paired, for a result."""

    @property
    def warnings(self) -> list[str]:
        return ["unpaired_poses"] if self.share < 1 - _MOST_UNPAIRED else []

    def worst_frame(self, errors: Array) -> int | None:
        """The frame with the largest of these errors, which are of each pair or of each step."""
        return None if self.frames is None else int(self.frames[-len(errors) :][errors.argmax()])


@attrs.frozen(eq=False)
class TruePoses:
    """A sample's true or requested camera path, in any unit and any world frame."""

    poses: Array
    """M x 4 x 4, camera-to-world, with x right, y down and z forward."""
    times: Array | None = None
    """When each pose was taken, in seconds, if the file says so."""
    frames: Array | None = None
    """Otherwise, the number of each pose's frame, if the file says so."""
    details: dict[str, object] = attrs.Factory(dict)
    """Where they came from and how they were read, for a result's `details`."""
    pairing: str | None = None
    """How they belong to the frames, if the user says so: see `gt_pairing`."""
    lost: Array | None = attrs.field(default=None, kw_only=True)
    """The numbers of the frames that the file lists without a pose."""
    stated: bool = attrs.field(default=False, kw_only=True)
    """Whether the user gave their convention."""
    scale: float | None = attrs.field(default=None, kw_only=True)
    """MegaSAM's unit of length in theirs, if the user says so."""

    @classmethod
    def from_sample(
        cls,
        sample: Sample,
        convention: str | None = None,
        *,
        format: str | None = None,
        key: str | None = None,
        pairing: str | None = None,
    ) -> Self:
        """Read `gt_poses`, or else the benchmark's annotation, or raise `NotApplicable`."""
        convention = as_convention(convention)
        found = read_field(sample, "gt_poses", Reading("gt", format, convention, key))
        if found is None:
            found, pairing = _annotated(sample, convention), pairing or "span"
        details = {"camera_pose_source": "annotation", **found.describe("gt")}
        return cls(
            found.poses,
            found.times,
            found.frames,
            details,
            pairing,
            lost=found.lost,
            stated=bool(convention),
        )

    @property
    def stamps(self) -> Stamps:
        return Stamps(len(self.poses), self.times, self.frames, self.lost)

    def paired_with(self, evidence: CameraPoses, video: VideoInfo) -> tuple[Array, Array]:
        """Return estimated and true poses, one for one."""
        pairs = self.pairs(evidence, video)
        return pairs.poses, pairs.truth

    def pairing_with(self, evidence: CameraPoses, video: VideoInfo) -> str:
        """The stated pairing, or else the one that the file suggests, or else `span`."""
        if self.pairing or self._shares_clock(evidence):
            return self.pairing or "stamps"
        if pairing := self.stamps.evident_pairing(video):
            return pairing
        # Without a video, keyframes show its length only to within their last gap.
        gaps = np.zeros(1) if video.width else np.diff(evidence.frames_in(video))
        if 0 < self.stamps.count - video.source_frame_count < gaps.max(initial=0) / video.stride:
            return "per_frame"
        if (
            self.times is not None
            and evidence.times is not None
            and not (whole(self.times) or whole(evidence.times))
        ):
            raise SampleError(
                f"`gt_poses` spans {self.times[0]:.3f} to {self.times[-1]:.3f} s, and"
                f" `poses` {evidence.times[0]:.3f} to {evidence.times[-1]:.3f} s: put them"
                f" on one clock, or set {METRIC}.gt_pairing=span if both cover the same time"
            )
        return "span"

    def pairs(
        self,
        evidence: CameraPoses,
        video: VideoInfo,
        *,
        measured_only: bool = False,
        resampled: bool = False,
    ) -> Pairs:
        """One pair for each scored frame that both paths reach, or for each time that they share.

        The paths are read where the sparser one has poses, and in between both cut the same
        corners. With `measured_only`, what lies in between is left out, as evo does. With
        `resampled`, they are read at every estimated pose, as the benchmark does.
        """
        evidence.require_finite()
        pairing = self.pairing_with(evidence, video)
        if pairing == "stamps" and self._shares_clock(evidence):
            return self._by_time(evidence, video, measured_only, resampled)
        own, (true, lost) = evidence.frames_in(video), self.stamps.placed(pairing, video)
        path = self.poses
        if len(path) == 1 and pairing == "span":  # It stands for a camera at rest.
            path, true = path[[0, 0]], np.array([0.0, video.source_frame_count - 1])
            resampled = True
        elif pairing == "span" and not lost.size and video.stored_at(len(path)) is not None:
            path = np.repeat(path, video.holds, axis=0)  # A frame that is held keeps its pose.
            true = np.arange(len(path), dtype=float)
        window = np.array(video.frame_indices, dtype=float)
        known = (own >= true[0]) & (own <= true[-1]) & ~np.isin(own, lost)
        first, last = max(own[0], true[0]), min(own[-1], true[-1])
        used = (window >= first) & (window <= last) & ~np.isin(window, lost)
        if not known.any() or used.sum() < min(2, len(window)):
            raise SampleError(
                f"the true poses cover frames {true[0]:.0f} to {true[-1]:.0f}, and the estimated"
                f" ones {own[0]:.0f} to {own[-1]:.0f}: too few of the scored frames have both"
            )
        given, wanted = own[known] if resampled else _given(own[known], true), window[used]
        share = float(np.mean(used & (resampled | _between(given, window))))
        if measured_only and 1 < len(measured := given[_between(wanted, given)]) < len(wanted):
            wanted = measured
        poses, truth = (
            interpolate(interpolate(one, moments, given), given, wanted)
            for one, moments in ((evidence.poses, own), (path, true))
        )
        frames = ((wanted - window[0]) / video.stride).round().astype(int)
        method = "matched" if len(self.poses) == len(poses) else "gt_resampled_to_prediction"
        method = method if pairing == "span" else "paired_by_frame"
        return Pairs(poses, truth, frames, share, self._account(own, poses, method))

    def _shares_clock(self, evidence: CameraPoses) -> bool:
        """Frame numbers are no seconds, and those from 0 are not those from 1."""
        if self.times is None or evidence.times is None:
            return False
        counted, firsts = whole(self.times), {self.times[0], evidence.times[0]}
        if counted != whole(evidence.times) or (counted and firsts == {0, 1}):
            return False
        return bool(_during(self.times, evidence.times).sum() > 1)

    def _by_time(
        self, evidence: CameraPoses, video: VideoInfo, measured_only: bool, resampled: bool
    ) -> Pairs:
        assert self.times is not None
        assert evidence.times is not None
        frames, scored = None, np.ones(len(evidence.poses), bool)
        with contextlib.suppress(SampleError):  # The times alone are enough to pair them.
            frames = (evidence.frames_in(video) - video.first_frame) / video.stride
            scored = (frames >= 0) & (frames <= video.frame_count - 1)
            if len(evidence.poses) == video.source_frame_count:
                scored &= frames == frames.round()
        used = scored & _during(self.times, evidence.times)
        if used.sum() < 2:
            raise SampleError("the times of the true poses end before the scored frames begin")
        share = float(used.sum() / scored.sum())
        index = np.interp(evidence.times, self.times, range(len(self.times))).round().astype(int)
        near = np.abs(self.times[index] - evidence.times) <= _TIME_SLACK
        if measured_only and (used & near).sum() > 1:
            used &= near
        wanted = np.where(near, self.times[index], evidence.times)[used]
        poses, truth = evidence.poses[used], interpolate(self.poses, self.times, wanted)
        if not (resampled or near[used].all()):
            given = _given(wanted, self.times)
            poses, truth = (
                interpolate(interpolate(one, moments, given), given, wanted)
                for one, moments in ((poses, wanted), (self.poses, self.times))
            )
        return Pairs(
            poses,
            truth,
            None if frames is None else frames[used].round(),
            share,
            self._account(evidence.times, wanted, "paired_by_time"),
        )

    def _account(self, estimated: Array, paired: Array, method: str) -> dict[str, object]:
        return {
            **self.details,
            "camera_pred_frame_count": len(estimated),
            "camera_gt_frame_count": len(self.poses),
            "camera_aligned_frame_count": len(paired),
            "camera_frame_alignment": method,
        }


def _given(own: Array, true: Array) -> Array:
    """The moments at which to read two paths: those of the one that is sparser at the time."""

    def known_to(other: Array, moments: Array) -> Array:
        before = np.searchsorted(other, moments, "right") - 1
        gaps = other[np.searchsorted(other, moments).clip(max=len(other) - 1)] - other[before]
        return moments[_between(other, moments) & (gaps <= np.gradient(moments))]

    if min(len(own), len(true)) < 2:
        return own
    given = np.union1d(known_to(true, own), known_to(own, true))
    return given if len(given) > 1 else own


def _between(span: Array, moments: Array) -> NDArray[np.bool_]:
    return np.asarray((moments >= span[0]) & (moments <= span[-1]))


def _during(span: Array, times: Array) -> NDArray[np.bool_]:
    return np.asarray((times >= span[0] - _TIME_SLACK) & (times <= span[-1] + _TIME_SLACK))


def _annotated(sample: Sample, convention: str | None) -> Trajectory:
    """The benchmark's manifests name a folder of annotations, whose poses are camera-to-world."""
    folder = sample.file("annotation_path")
    if folder and (flag(sample.fields.get("has_pose")) or (folder / "poses.npy").is_file()):
        found = read_poses(folder / "poses.npy", Reading(convention=convention))
        return attrs.evolve(found, assumed=())
    raise NotApplicable("there are no ground-truth poses: give `gt_poses`")
