"""Evidence: what a backend finds in a video, and any metric may read."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from .samples import VideoInfo

_BARELY_MOVES = 0.0008
"""Share of the diagonal a frame: twice a zoom of 0.08% a frame, and a sixth of people walking."""
_USUAL_FPS = 30.0
"""Above this rate, the same movement is spread over more frames."""


@attrs.frozen(eq=False, kw_only=True)
class Evidence:
    """What a backend found in a video: the costly part, and the one that is cached.

    Subclass it with `attrs.frozen`. A field is a NumPy array (or None), or else plain data that
    survives JSON. `details`, `warnings` and `arrays()` reach the result whatever the policy.
    """

    details: dict[str, Any] = attrs.Factory(dict)
    warnings: tuple[str, ...] = ()

    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """Small arrays to keep in the run folder, as for `Score.arrays`."""
        return {}


EvidenceT = TypeVar("EvidenceT", bound=Evidence)


@attrs.frozen(eq=False)
class EvidenceSet(Evidence):
    """What a policy with `also_reads` is given. `evidence[CameraPoses]` picks one kind."""

    parts: tuple[Evidence, ...]

    def __getitem__(self, kind: type[EvidenceT]) -> EvidenceT:
        for part in self.parts:
            if isinstance(part, kind):
                return part
        raise KeyError(f"{kind.__name__}: name the metric that measures it in `also_reads`")


@attrs.frozen(eq=False)
class Motion(Evidence):
    """How much the picture moves. The core measures it, whatever backends are chosen."""

    KIND: ClassVar[str] = "core.motion"
    """Its name in `Policy.also_reads`."""

    steps: NDArray[np.float64]
    """For each pair of frames, how far the liveliest part of the picture gets, as a share of the
    diagonal. Only movement that adds up over several frames counts, so grain does not."""

    @property
    def amount(self) -> float:
        """The mean of `steps`."""
        return float(self.steps.mean())

    @staticmethod
    def least(video: VideoInfo) -> float:
        """The `amount` under which a video barely moves."""
        rate = (video.fps or 0) / video.stride
        return _BARELY_MOVES * _USUAL_FPS / max(rate, _USUAL_FPS)
