"""The benchmark's other policy: how far are the poses from true ones, after a similarity fit?"""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Policy, Result, Sample, SampleError, Score, VideoInfo

from ..._ambiguity import Request, check_request, check_view, fit
from ..._evidence import METRIC, CameraPoses, comparison
from ..._geometry import Array, align_orientations, centres, lengths, nearest_rotation, transform
from ..._normalizations import GeometricMean
from ..._requests.canonical import canonical
from ..._requests.dialects import OURS
from ..._requests.moves import CameraRequest, Move, dialect_advice
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import TruePoses
from ..._requests.vocabulary import TOKENS
from ..._settings import for_row, positive
from .guides import mean_errors
from .native_intended import NativeIntended
from .quirks import quirks
from .synthetic_path import known_tokens, path_of_moves, synthetic_path

_TINY = 1e-12


@attrs.frozen
class PoseGt(ReadsRequests, Policy[CameraPoses, Request | tuple[str, ...]]):
    """Compares with `gt_poses`, or else with a path made from the tokens of `camera_path`."""

    name = "pose_gt"
    metric = METRIC
    version = "sim3_v1"
    normalization = "geometric_mean"
    reference = True
    depends_on = ("size", "rate", "length")

    gt_scale: float = attrs.field(default=1.0, validator=positive)

    def request(self, sample: Sample) -> Request | tuple[str, ...]:
        try:
            return self.true_poses(sample)
        except NotApplicable as absent:
            path = sample.items("camera_path")
            dialect = for_row(self, sample, "action_dialect").action_dialect
            if dialect not in (None, OURS) or (sample.items("actions") and not path):
                return self.moves(sample)
            try:
                if tokens := known_tokens(path):
                    return tokens
            except SampleError as error:
                raise SampleError(f"{error}{dialect_advice(sample, OURS)}") from None
            raise NotApplicable(f"{absent}, or a `camera_path`") from None

    def score(
        self, evidence: CameraPoses, request: Request | tuple[str, ...], video: VideoInfo
    ) -> Score:
        count = video.source_frame_count
        if isinstance(request, TruePoses):
            score = self._against(request, evidence, video)
        elif isinstance(request, CameraRequest):
            labels = [move.label for move in request.moves]
            score = self._against(_made_up(path_of_moves(request, count), labels), evidence, video)
            score = attrs.evolve(score, official=False)
        else:
            score = self._against(
                _made_up(synthetic_path(request, count), request), evidence, video
            )
            moves = tuple(Move(token, *TOKENS[token]) for token in request)
            request = CameraRequest(moves, (1,) * len(moves))
        if isinstance(request, CameraRequest):
            request = attrs.evolve(request, pairing="span")
        check_request(request, evidence, video)
        check_view(lambda other: fit(request, other, video), evidence)
        usual = GeometricMean().normalize(score.raw, {})
        warnings = [*score.warnings, *quirks(usual, request, evidence, video)]
        return attrs.evolve(score, warnings=warnings, asked=canonical(request, with_size=True))

    def _against(self, request: TruePoses, evidence: CameraPoses, video: VideoInfo) -> Score:
        pairs = request.pairs(evidence, video, resampled=True)
        # Rounding to float32, as the benchmark's files do, can decide whether a path is a line.
        poses, truth = (
            path.astype(np.float32).astype(float) for path in (pairs.poses, pairs.truth)
        )
        centres(truth)[:] /= self.gt_scale

        best = _fit_similarity(poses, truth)
        aligned = transform(poses, best.scale, best.rotation, best.shift)
        distance, angle = mean_errors(truth, aligned)
        raw = {"rotation_error": round(angle, 4), "translation_error": round(distance, 4)}
        details = pairs.details | {
            "camera_alignment_version": self.version,
            "camera_scale": self.gt_scale,
            "camera_rotation_error": angle,
            "camera_translation_error": distance,
            "native_components": list(raw.values()),
            "similarity_alignment": "sim3",
            "similarity_alignment_method": best.method,
            "similarity_covariance_rank": best.rank,
            "similarity_scale": best.scale,
            "similarity_rotation": best.rotation.tolist(),
            "similarity_translation": best.shift.tolist(),
            "translation_alignment": f"sim3_{best.method}",
            "translation_alignment_scale": best.scale,
        }
        return Score(
            raw,
            details=details,
            warnings=pairs.warnings,
            arrays=comparison(aligned, truth),
            worst_frame=pairs.worst_frame(lengths(centres(aligned) - centres(truth))),
        )

    @classmethod
    def recognizes(cls, result: Result) -> bool:
        return not NativeIntended.recognizes(result)


def _made_up(path: Array, tokens: Sequence[str]) -> TruePoses:
    source = {"camera_pose_source": "synthetic_camera_path", "camera_path": list(tokens)}
    return TruePoses(path, details=dict(source), pairing="span")


@attrs.frozen(eq=False)
class _Similarity:
    scale: float
    rotation: Array
    shift: Array
    method: str
    rank: int


def _fit_similarity(poses: Array, truth: Array) -> _Similarity:
    """Umeyama (1991), unless the centres lie on a line: then the orientations give the rotation."""
    mean, true_mean = centres(poses).mean(axis=0), centres(truth).mean(axis=0)
    x, y = centres(poses) - mean, centres(truth) - true_mean
    covariance = y.T @ x / len(x)
    rank = int(np.linalg.matrix_rank(covariance))
    energy, true_energy = float(np.sum(x**2)), float(np.sum(y**2))
    umeyama = energy / len(x) > _TINY and rank >= 2
    rotation = nearest_rotation(covariance) if umeyama else align_orientations(poses, truth)

    agreement = float(np.sum(x @ rotation.T * y))
    if energy <= _TINY:
        scale = 1.0
    elif umeyama or agreement > _TINY:
        scale = agreement / energy
    else:
        scale = math.sqrt(true_energy / energy) if true_energy > _TINY else 1.0
    if not _TINY < scale < math.inf:
        raise SampleError(f"the paths cannot be aligned: the scale between them is {scale:g}")
    shift = true_mean - scale * rotation @ mean
    return _Similarity(
        scale, rotation, shift, "umeyama" if umeyama else "orientation_fallback", rank
    )
