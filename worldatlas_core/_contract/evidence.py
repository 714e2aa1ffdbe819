"""Evidence: what a backend finds in a video, and any metric may read."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from .samples import VideoInfo
from .sampling import Sampler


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

    SLIGHT: ClassVar[float] = 0.001
    """Diagonals a second. Whatever visibly moves counts as this fast, however small it is."""

    steps: NDArray[np.float64]
    """For each pair of frames, how far the average point of the picture gets, as a share of the
    diagonal. Only movement that keeps its direction counts, so jitter and flicker do not."""
    credit: float = attrs.field(kw_only=True)
    """From 0 for a still, even a grainy, flashing or creeping one, to 1 for a video that moves."""
    cuts: NDArray[np.bool_] = attrs.field(kw_only=True)
    """For each pair of frames, whether it belongs to a cut or to a single flash."""
    frozen: NDArray[np.float64] = attrs.field(kw_only=True)
    """For each pair of frames, up to 1 where the picture has stopped dead while it was moving."""

    @property
    def amount(self) -> float:
        """The mean of `steps`. Times `VideoInfo.rate`, it is the motion in a second."""
        return float(self.steps.mean())

    @classmethod
    def least(cls, video: VideoInfo) -> float:
        """The `amount` under which a video barely moves."""
        return cls.SLIGHT / 4 / video.rate
