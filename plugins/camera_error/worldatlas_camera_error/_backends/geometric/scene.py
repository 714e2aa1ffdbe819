"""What is being solved for: the poses of keyframes, the depths of tracks, and the lens."""

from collections.abc import Sequence

import numpy as np

from .arrays import TINY, Floats, Indices, Mask
from .causes import Cause
from .lens import NEAREST_DEPTH, Lens
from .tracks import FEWEST_TRACKS, View

# A depth counts as measured once a point at the usual depth would have shown this parallax, in
# pixels, added in quadrature over its views.
_MEASURED_PARALLAX = 8.0
_LOCKED = 1e18  # Squared pixels for a squared radian: far above what any tracks can weigh.
TRUSTED = 0.3  # The trust of a track whose errors are 4.6 times the noise.
_FIRST_NOISE = 0.5  # Pixels, until it has been measured.
_ENOUGH_DEPTHS = (0.3, 10)  # The share and the number of tracks that it takes to tell the usual.
_USUAL_CHANGE = 2.0  # The factor by which the usual disparity may change in one keyframe.


class Scene:
    """Keyframes and their tracks, which are numbered here from 0 in the order of their ids.

    A track is a ray in the keyframe where it begins, its anchor, and an inverse depth along that
    ray, its disparity. Unlike a position, this stays finite when there is no parallax. See Civera,
    Davison and Montiel (2008), "Inverse depth parametrization for monocular SLAM".
    """

    def __init__(self, views: Sequence[View], lens: Lens, *, may_turn: bool = True) -> None:
        self.views = views
        self.lens = lens
        self.locks: Floats = np.repeat([0 if may_turn else _LOCKED, 0], 3)
        """What a solver adds to the diagonal for one pose: its turn, and then its step."""
        self.ids, first = np.unique(np.concatenate([view.ids for view in views]), return_index=True)
        self.anchors: Indices = np.repeat(np.arange(len(views)), [len(v.ids) for v in views])[first]
        self.origins: Floats = np.concatenate([view.points for view in views])[first]
        self.rotations: Floats = np.tile(np.eye(3), (len(views), 1, 1))
        """Camera-to-world."""
        self.centres: Floats = np.zeros((len(views), 3))
        self.usual: Floats = np.ones(len(views))
        """The disparity to expect in each keyframe. It carries the scale through a pure turn."""
        self.disparities: Floats = np.ones(len(self.ids))
        self.certainties: Floats = np.zeros(len(self.ids))
        """Squared pixels of parallax per squared unit of disparity."""
        self.trust: Floats = np.ones(len(self.ids))
        """A weight that falls for tracks which no rigid scene explains."""
        self.noise = _FIRST_NOISE
        """The median reprojection error, in pixels."""
        self.doubts: set[Cause] = set()
        """What other solutions, which fitted about as well, leave open."""
        self.sightings = [self.seen_in(view, index) for index, view in enumerate(views)]

    def __len__(self) -> int:
        return len(self.views)

    def widest_turn(self, stop: int | None = None) -> float:
        """The largest angle from the first keyframe, in radians while it is small."""
        return float(np.linalg.norm(self.rotations[:stop] - np.eye(3), axis=(1, 2)).max() / 2**0.5)

    def moves_along_its_axis(self) -> bool:
        """Whether the camera gets farther forwards or backwards than to any side."""
        reach = np.abs(self.centres).max(axis=0)
        return bool(reach[2] > reach[:2].max())

    def seen_in(self, view: View, anchored_before: int) -> tuple[Indices, Floats]:
        """The tracks of any view that began before a keyframe, and their points in the view."""
        tracks = np.minimum(np.searchsorted(self.ids, view.ids), len(self.ids) - 1)
        chosen = (self.ids[tracks] == view.ids) & (self.anchors[tracks] < anchored_before)
        return tracks[chosen].astype(np.int32), view.points[chosen]

    def measured(self, tracks: Indices) -> Mask:
        """Which of these tracks have a depth that parallax has established."""
        usual = self.usual[self.anchors[tracks]]
        return self.certainties[tracks] * usual**2 > _MEASURED_PARALLAX**2

    def sound(self, tracks: Indices) -> Mask:
        """Which of these tracks are measured, and fit the scene."""
        return self.measured(tracks) & (self.trust[tracks] > TRUSTED)

    def nearer_below(self) -> float:
        """From -1 to 1: how well the lower half of the picture is also the nearer half."""
        tracks = np.flatnonzero(self.measured(np.arange(len(self.ids))))
        if len(tracks) < FEWEST_TRACKS:
            return 0.0
        low, near = self.origins[tracks, 1], self.disparities[tracks]
        return float(np.mean(np.sign(low - np.median(low)) * np.sign(near - np.median(near))))

    def directions(self, tracks: Indices, centre: Floats) -> Floats:
        """Vectors in world axes from `centre` towards the tracks, scaled by their disparities."""
        anchors = self.anchors[tracks]
        rays = np.einsum(
            "nij,nj->ni", self.rotations[anchors], self.lens.rays(self.origins[tracks])
        )
        result: Floats = rays + self.disparities[tracks, None] * (self.centres[anchors] - centre)
        return result

    def seen_disparities(self, tracks: Indices, keyframe: int) -> Floats:
        """The inverse depths of tracks along a keyframe's optical axis."""
        along = self.directions(tracks, self.centres[keyframe]) @ self.rotations[keyframe, :, 2]
        result: Floats = self.disparities[tracks] / np.maximum(along, NEAREST_DEPTH)
        return result

    def update_usual(self, keyframe: int) -> None:
        """Expect in a keyframe the depths measured there, or else those of the one before."""
        tracks = self.sightings[keyframe][0]
        known = tracks[self.measured(tracks)]
        self.usual[keyframe] = self.usual[keyframe - 1]
        share, count = _ENOUGH_DEPTHS
        if len(known) > max(share * len(tracks), count):
            usual = usual_disparity(self.seen_disparities(known, keyframe))
            change = usual / self.usual[keyframe]
            self.usual[keyframe] *= np.clip(change, 1 / _USUAL_CHANGE, _USUAL_CHANGE)

    def triangulate(self, keyframe: int) -> None:
        """Set the depths that are not yet measured from their sighting in one keyframe."""
        tracks, points = self.sightings[keyframe]
        fresh = ~self.measured(tracks)
        tracks, seen = tracks[fresh], self.lens.rays(points[fresh])[:, :2]
        usual = self.disparities[tracks] = self.usual[self.anchors[tracks]]
        rotation, centre = self.rotations[keyframe], self.centres[keyframe]
        located = self.directions(tracks, centre) @ rotation
        baselines = (self.centres[self.anchors[tracks]] - centre) @ rotation
        misses = (located[:, :2] - seen * located[:, 2:]) * self.lens.focal
        slopes = (baselines[:, :2] - seen * baselines[:, 2:]) * self.lens.focal
        step = (slopes * misses).sum(axis=1) / ((slopes**2).sum(axis=1) + usual**-2)
        self.disparities[tracks] = np.maximum(usual - step, 0)


def usual_disparity(disparities: Floats) -> float:
    """The mean, since under a wide sky the median would be 0."""
    return float(disparities.mean()) + TINY
