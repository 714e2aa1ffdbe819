"""Does the picture hold from start to end?"""

import math
from types import MappingProxyType

import attrs
import numpy as np

from worldatlas_core import EvidenceSet, Motion, Policy, Sample, Score, VideoInfo

from .._evidence import DRIFT, QUALITIES, Appearance, Array
from .._warnings import BLANK_FRAMES, NOT_FOLLOWED, STANDS_STILL
from .holding import Symptom, symptoms

_WORST = 0.25
"""The share of the frames that is scored. A mean of all would hide a late collapse."""
_DECAYED = 0.75
"""A score under which the video is said to decay. Sound footage stays above it."""
_MOSTLY = 0.9
"""The share of the frames that must be followed, or must move, for nothing to be said."""
_MOVING = (0.5, 1.5)
"""Multiples of `Motion.least`, from no credit for a frame to full credit."""


class WorstQuarter(Policy[Appearance, None]):
    """How well the worst quarter of the frames holds."""

    name = "worst_quarter"
    metric = DRIFT

    def score(self, evidence: Appearance, request: None, video: VideoInfo) -> Score:
        return _held(evidence, video)


class Strict(Policy[EvidenceSet, tuple[bool, ...]]):
    """The same, times the share of the video that moves. Stillness cannot earn it."""

    name = "strict"
    metric = DRIFT
    also_reads = MappingProxyType({Motion.KIND: "worldatlas-core"})

    def request(self, sample: Sample) -> tuple[bool, ...]:
        """For each move of `camera_path`, whether it is a pause."""
        paths = ({"camera_path": [move]} for move in sample.items("camera_path"))
        return tuple(attrs.evolve(sample, fields=path).asks_for_fixed for path in paths)

    def score(self, evidence: EvidenceSet, request: tuple[bool, ...], video: VideoInfo) -> Score:
        held = _held(evidence[Appearance], video)
        assert isinstance(held.raw, float)
        credit = _moving_share(evidence[Motion], request or (False,), video)
        return attrs.evolve(
            held,
            raw=held.raw * credit,
            details={**held.details, "moving_share": credit},
            warnings=[*held.warnings, *([STANDS_STILL.code] if credit < _MOSTLY else [])],
        )


def _held(appearance: Appearance, video: VideoInfo) -> Score:
    found = symptoms(appearance)
    qualities = {
        name: np.min([one.hold for one in found if one.tolerance.quality == name], axis=0)
        for name in QUALITIES
    }
    overall = np.prod(list(qualities.values()), axis=0)
    worst = np.argsort(overall, kind="stable")[: math.ceil(_WORST * len(overall))]
    held = float(overall[worst].mean())
    parts = {name: float(values[worst].mean()) for name, values in qualities.items()}
    decays = held < _DECAYED
    followed = np.isfinite(appearance.tone_steps[:, 0]).mean()
    doubts = {BLANK_FRAMES: appearance.blank.any(), NOT_FOLLOWED: followed < _MOSTLY}
    return Score(
        held,
        details={
            "held": held,
            "qualities": parts,
            "onset_frame": video.frame_indices[_onset(found, overall)] if decays else None,
            "worst_frame": video.frame_indices[int(worst[0])],
        },
        warnings=[warning.code for warning, applies in doubts.items() if applies],
        arrays={"holds": np.array([qualities[name] for name in QUALITIES], np.float32)},
    )


def _onset(found: list[Symptom], overall: Array) -> int:
    """Where the first fall that goes as far as decay begins."""
    decayed = int(np.argmax(overall < _DECAYED))
    return min(found, key=lambda one: one.hold[decayed]).onset(decayed)


def _moving_share(motion: Motion, pauses: tuple[bool, ...], video: VideoInfo) -> float:
    """Among the frames that were not asked to stand still. The moves share the video equally."""
    moves = np.array(video.frame_indices[:-1]) * len(pauses) // (video.source_frame_count - 1)
    steps = motion.steps[~np.array(pauses)[moves]]
    if not len(steps):
        return 1.0
    return float(np.interp(steps / Motion.least(video), _MOVING, (0, 1)).mean())
