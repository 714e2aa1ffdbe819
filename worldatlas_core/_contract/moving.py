"""The one rule by which a score that stillness would flatter is discounted, and its wording."""

from abc import abstractmethod
from types import MappingProxyType

import attrs
import numpy as np

from .evidence import EvidenceSet, Motion
from .panels import Scored
from .samples import Sample, VideoInfo
from .stages import Policy, Score

_DEGREES = {0.9: "", 0.75: " a little", 0.5: " clearly", 0.0: " badly"}
"""Words for the scores from each of these up. They change no number."""


class MovingPolicy(Policy[EvidenceSet, tuple[bool, ...]]):
    """A score from 0 to 1 that a still cannot earn: `steadiness` times `moving_share`.

    That share rises gradually from 0 for a still, and leaves out the time after a dead stop.
    """

    name = "strict"
    also_reads = MappingProxyType({Motion.KIND: "worldatlas-core"})

    @abstractmethod
    def steadiness(self, evidence: EvidenceSet, video: VideoInfo) -> Score:
        """The score before the discount."""

    def request(self, sample: Sample) -> tuple[bool, ...]:
        """For each move of `camera_path`, whether it is a pause."""
        paths = ({"camera_path": [move]} for move in sample.items("camera_path"))
        return tuple(attrs.evolve(sample, fields=path).asks_for_fixed for path in paths) or (False,)

    def score(self, evidence: EvidenceSet, request: tuple[bool, ...], video: VideoInfo) -> Score:
        own, motion = self.steadiness(evidence, video), evidence[Motion]
        assert not isinstance(own.raw, dict)
        credit, frozen = motion.credit, motion.frozen
        if all(request):  # Nothing need move before a fixed camera, but what does must not freeze.
            credit = 1.0
        else:  # The camera may stop where it is asked to. The moves take equal times.
            moves = np.array(video.frame_indices[:-1]) * len(request)
            frozen = frozen * ~np.array(request)[moves // (video.source_frame_count - 1)]
        running, stop = 1 - float(frozen.mean()), int(frozen.argmax())
        details = {
            "steadiness": own.raw,
            "moving_share": credit * running,
            "stop_frame": video.frame_indices[stop] if running < credit else None,
        }
        return attrs.evolve(
            own,
            raw=own.raw * credit * running,
            details={**own.details, **details},
            worst_frame=stop if running < min(own.raw, credit) else own.worst_frame,
        )

    @staticmethod
    def headline(scored: Scored, sound: str, fault: str, more: str = "") -> str:
        """Say what a result lost and when. `sound` and `fault` are clauses, `more` a sentence."""
        details = scored.result.details
        steadiness, share = details["steadiness"], details.get("moving_share", 1.0)
        if round(share, 2) == 0:
            return "The picture is still, or nearly so, throughout, and a still scores 0."
        stop, worst = details.get("stop_frame"), details.get("worst_moment", {}).get("frame")
        said = []
        if stop is not None and share < 0.99:
            said += [
                f"The picture stops dead at {_when(scored, stop)}, which costs {1 - share:.0%}."
            ]
        elif share < 0.99:
            said += [f"The picture moves so little that it scores {share:.0%} at most."]
        if degree := next(word for least, word in _DEGREES.items() if steadiness >= least):
            when = "" if worst in (None, stop) else f", most at {_when(scored, worst)}"
            said.insert(0 if steadiness < share else 1, f"{fault}{degree}{when}. {more}".strip())
        return " ".join(said) or f"{sound}."


def _when(scored: Scored, frame: int) -> str:
    fps = scored.video and scored.video.fps
    return f"{frame / fps:.1f} s (frame {frame})" if fps else f"frame {frame}"
