"""The embedded backend: the protocol with optical flow and interpolation in place of networks."""

import attrs

from ..._protocol import Episode, MotionModel, Progress, Tracks
from ..base import TrackBackend, track_count
from .neighbours import reconstruct


class _FlowAndNeighbours:
    def __init__(self) -> None:
        from .flow_tracker import track

        self.track = track

    def reconstruct(self, episode: Episode, progress: Progress) -> Tracks:
        return reconstruct(episode)


@attrs.frozen(kw_only=True)
class ProxyBackend(TrackBackend):
    """Needs no weights. Its scores are not TRAJAN's and cannot be compared with them."""

    name = "proxy"

    # A quarter of the protocol's count keeps the cached evidence smaller than most videos.
    target_track_count: int = track_count(512)

    def model(self) -> MotionModel:
        return _FlowAndNeighbours()
