"""The benchmark's other policy: how far are the poses from true ones, after a similarity fit?"""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Policy, Result, Sample, SampleError, Score, VideoInfo

from ..._evidence import METRIC, CameraPoses, comparison
from ..._geometry import Array, align_orientations, centres, nearest_rotation, transform
from ..._hints import Request, quirk_hints
from ..._normalizations import GeometricMean
from ..._requests.moves import CameraRequest, Move, dialect_advice
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import TruePoses, pairing, spanned_frames
from ..._requests.vocabulary import TOKENS
from ..._settings import positive
from .guides import mean_errors
from .native_intended import NativeIntended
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

    gt_scale: float = attrs.field(default=1.0, validator=positive)

    def request(self, sample: Sample) -> Request | tuple[str, ...]:
        try:
            return self.true_poses(sample)
        except NotApplicable as absent:
            path = sample.items("camera_path")
            if self.action_dialect != "worldatlas" or (sample.items("actions") and not path):
                return self.moves(sample)
            try:
                if tokens := known_tokens(path):
                    return tokens
            except SampleError as error:
                remedy = dialect_advice(sample, self.action_dialect)
                raise SampleError(f"{error}. {remedy}" if remedy else str(error)) from None
            raise NotApplicable(f"{absent}, or a `camera_path`") from None

    def score(
        self, evidence: CameraPoses, request: Request | tuple[str, ...], video: VideoInfo
    ) -> Score:
        evidence = evidence.within(video)
        count = spanned_frames(evidence, video)[0]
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
        usual = GeometricMean().normalize(score.raw, {})
        hints = self.hints(request, evidence, video) | quirk_hints(usual, request, evidence, video)
        return hints.added_to(score)

    def _against(self, request: TruePoses, evidence: CameraPoses, video: VideoInfo) -> Score:
        # Rounding to float32, as the benchmark's files do, can decide whether a path is a line.
        poses, truth = (
            path.astype(np.float32).astype(float) for path in request.paired_with(evidence, video)
        )
        centres(truth)[:] /= self.gt_scale

        fit = _fit_similarity(poses, truth)
        aligned = transform(poses, fit.scale, fit.rotation, fit.shift)
        distance, angle = mean_errors(truth, aligned)
        raw = {"rotation_error": round(angle, 4), "translation_error": round(distance, 4)}
        details, warnings = pairing(request, evidence, video, len(poses), needs_unit=False)
        details |= {
            "camera_alignment_version": self.version,
            "camera_scale": self.gt_scale,
            "camera_rotation_error": angle,
            "camera_translation_error": distance,
            "native_components": list(raw.values()),
            "similarity_alignment": "sim3",
            "similarity_alignment_method": fit.method,
            "similarity_covariance_rank": fit.rank,
            "similarity_scale": fit.scale,
            "similarity_rotation": fit.rotation.tolist(),
            "similarity_translation": fit.shift.tolist(),
            "translation_alignment": f"sim3_{fit.method}",
            "translation_alignment_scale": fit.scale,
        }
        return Score(raw, details=details, warnings=warnings, arrays=comparison(aligned, truth))

    @classmethod
    def recognizes(cls, result: Result) -> bool:
        return not NativeIntended.recognizes(result)


def _made_up(path: Array, tokens: Sequence[str]) -> TruePoses:
    source = {"camera_pose_source": "synthetic_camera_path", "camera_path": list(tokens)}
    return TruePoses(path, details=dict(source))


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
