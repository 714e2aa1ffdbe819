"""From cosines to scores."""

import hashlib
from statistics import fmean

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Policy, Result, Sample, Score, VideoInfo

from ._evidence import ALIGNMENT, CONSISTENCY, PromptSimilarity, SubjectSimilarity
from ._prompts import prompt_of

_ANCHORS, _ANCHOR_SEED = 4, 17
"""The benchmark's `segment_count` and `seed`."""
_PREFIX = (
    "Some videos are long enough to hold their conditioning frames, which the benchmark would drop "
    f"for {ALIGNMENT}. Their results are diagnostic. Save only the continuation."
)


class EveryFrame(Policy[PromptSimilarity, str]):
    """The mean cosine over all frames that the network saw."""

    name = "strict"
    metric = ALIGNMENT

    def request(self, sample: Sample) -> str:
        return prompt_of(sample)

    def score(self, evidence: PromptSimilarity, request: str, video: VideoInfo) -> Score:
        details = {"frames": evidence.frames, "cosines": evidence.cosines}
        return Score(fmean(evidence.cosines), details=details, asked=request.casefold().split())


@attrs.frozen
class _Request:
    name: str
    prompt: str
    prefix_from: float | None
    """The length in frames from which the benchmark takes a video to repeat its conditioning."""


class Anchors(Policy[PromptSimilarity, _Request]):
    """The benchmark's: the mean of max(0, cosine) on four frames, which the sample's id picks."""

    name = "anchors"
    metric = ALIGNMENT
    reference = True

    def request(self, sample: Sample) -> _Request:
        instructed = str(sample.fields.get("has_instruction")).strip().lower() not in ("false", "0")
        if not instructed or sample.fields.get("conditioning_strategy") == "self":
            raise NotApplicable("the benchmark needs an instruction, and conditioning not `self`")
        prompt, prefix_from = prompt_of(sample), None
        if (prefix := float(sample.fields.get("evaluation_start_ratio") or 0)) > 0:
            fps, seconds = (float(sample.fields.get(k) or 0) for k in ("fps", "duration_seconds"))
            prefix_from = fps * seconds * (1 - prefix / 2)  # Halfway to the whole input video.
        return _Request(sample.id, prompt, prefix_from)

    def score(self, evidence: PromptSimilarity, request: _Request, video: VideoInfo) -> Score:
        picks = anchors(len(evidence.cosines), request.name)
        cosines = [evidence.cosines[pick] for pick in picks]
        by_frame = len(evidence.cosines) == len(evidence.frames)
        frames = [evidence.frames[pick] for pick in picks] if by_frame else evidence.frames
        whole = request.prefix_from is None or video.frame_count < request.prefix_from
        return Score(
            fmean(max(cosine, 0) for cosine in cosines),
            details={"frames": frames, "cosines": cosines},
            asked=request.prompt.casefold().split(),
            official=whole,
            advice=[] if whole else [_PREFIX],
        )

    @classmethod
    def recognizes(cls, result: Result) -> bool:
        """Upstream's backend `clip`, which its configuration does not use, has another formula."""
        return result.backend != "clip"


def anchors(count: int, name: str) -> list[int]:
    """One place in each quarter of `count`, drawn from a hash of the name."""
    parts, picks = min(_ANCHORS, count), []
    for part in range(parts):
        start, end = part * count // parts, (part + 1) * count // parts
        draw = hashlib.sha256(f"{name}:{_ANCHOR_SEED}:{part}".encode()).digest()[:8]
        picks.append(start + int.from_bytes(draw) * (end - start) // 2**64)
    return picks


class Consistency(Policy[SubjectSimilarity, None]):
    """VBench's formula: each frame's mean likeness to the first frame and to the one before."""

    name = "mean"
    metric = CONSISTENCY

    def score(self, evidence: SubjectSimilarity, request: None, video: VideoInfo) -> Score:
        values = np.clip([evidence.to_first, evidence.to_previous], 0, 1).mean(axis=0)
        return Score(
            float(values.mean()),
            details={
                "frames": evidence.frames,
                "to_first": np.round(evidence.to_first, 4),
                "to_previous": np.round(evidence.to_previous, 4),
            },
            worst_frame=evidence.frames[values.argmin()],
        )
