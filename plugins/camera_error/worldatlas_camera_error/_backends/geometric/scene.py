"""What is being solved for: the poses of keyframes, the depths of tracks, and the lens."""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats, Indices, Mask, quantile
from .lens import Lens
from .tracks import View

# A depth counts as measured once a point at the usual depth would have shown this parallax, in
# pixels, added in quadrature over its views.
_MEASURED_PARALLAX = 8.0


class Scene:
    """Keyframes and their tracks, which are numbered here from 0 in the order of their ids.

    A track is a ray in the keyframe where it begins, its anchor, and an inverse depth along that
    ray, its disparity. Unlike a position, this stays finite when there is no parallax.
    """

    def __init__(self, views: Sequence[View], lens: Lens) -> None:
        self.views = views
        self.lens = lens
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
        self.noise = 0.5
        """The median reprojection error, in pixels."""
        self.sightings = [self.seen_in(view, index) for index, view in enumerate(views)]

    def __len__(self) -> int:
        return len(self.views)

    def seen_in(self, view: View, anchored_before: int) -> tuple[Indices, Floats]:
        """The tracks of any view that began before a keyframe, and their points in the view."""
        tracks = np.minimum(np.searchsorted(self.ids, view.ids), len(self.ids) - 1)
        chosen = (self.ids[tracks] == view.ids) & (self.anchors[tracks] < anchored_before)
        return tracks[chosen].astype(np.int32), view.points[chosen]

    def measured(self, tracks: Indices) -> Mask:
        """Which of these tracks have a depth that parallax has established."""
        usual = self.usual[self.anchors[tracks]]
        return self.certainties[tracks] * usual**2 > _MEASURED_PARALLAX**2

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
        result: Floats = self.disparities[tracks] / np.maximum(along, 0.05)
        return result

    def update_usual(self, keyframe: int) -> None:
        """Expect in a keyframe the depths measured there, or else those of the one before."""
        tracks = self.sightings[keyframe][0]
        known = tracks[self.measured(tracks)]
        self.usual[keyframe] = self.usual[keyframe - 1]
        if len(known) > max(0.3 * len(tracks), 10):
            usual = usual_disparity(self.seen_disparities(known, keyframe))
            self.usual[keyframe] *= np.clip(usual / self.usual[keyframe], 0.5, 2)

    def forget(self, first: int, stop: int) -> None:
        """Unlearn the depths of the tracks seen in some keyframes, and the verdicts on them."""
        for tracks, _ in self.sightings[first:stop]:
            self.certainties[tracks], self.trust[tracks] = 0, 1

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
        self.disparities[tracks] = np.clip(usual - step, 0, 10 * usual)


def usual_disparity(disparities: Floats) -> float:
    """A mean that neither a wide sky nor a few wild values can take to an extreme."""
    return float(np.minimum(disparities, quantile(disparities, 0.95)).mean()) + 1e-9
