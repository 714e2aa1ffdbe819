"""Evidence: what a backend finds in a video, and any metric may read."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from .samples import VideoInfo
from .sampling import Sampler

_BARELY_MOVES = 0.006
"""Share of the diagonal a second: half of a distant waterfall, and a tenth of people walking."""
_VIDEO_RANGE = (0.5, 1.0)
"""Multiples of that, between which a video goes from still to moving. Stills stay under 0.3."""
_PAIR_RANGE = (0.1, 0.4)
"""The same for a pair of frames. It is lower, since gentle motion has lulls."""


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
        raise KeyError(f"{kind.__name__}: name its kind in `also_reads`")


@attrs.frozen(eq=False)
class Motion(Evidence):
    """How much the picture moves. The core measures it, whatever backends are chosen."""

    KIND: ClassVar[str] = "core.motion"
    """Its name in `Policy.also_reads`."""
    Sampler: ClassVar = Sampler
    """Gives a backend the frames at which the core measures motion."""

    steps: NDArray[np.float64]
    """For each pair of frames, how far the fastest part of the picture gets, as a share of the
    diagonal. Only movement that adds up over a second counts, so grain does not."""

    @property
    def amount(self) -> float:
        """The mean of `steps`. Times `VideoInfo.rate`, it is the motion in a second."""
        return float(self.steps.mean())

    @staticmethod
    def least(video: VideoInfo) -> float:
        """The `amount` under which a video barely moves."""
        return _BARELY_MOVES / video.rate

    def moving(self, video: VideoInfo) -> NDArray[np.float64]:
        """For each pair of frames, from 0 where the picture is still to 1 where it moves."""
        least = self.least(video)
        whole = np.interp(self.amount / least, _VIDEO_RANGE, (0, 1))
        return np.asarray(whole * np.interp(self.steps / least, _PAIR_RANGE, (0, 1)))
