"""Reprojection errors of a scene and their derivatives, laid out for NumPy.

Sightings are packed in rows that share an anchor and a target keyframe. Derivatives are taken
with respect to the relative pose of that pair, summed along the row by a matrix product, and only
then mapped to the two keyframes' own poses. The depths are eliminated by the Schur complement, as
in Triggs et al., "Bundle adjustment: a modern synthesis" (2000).
"""

import attrs
import numpy as np

from .arrays import Floats, Indices, skew
from .lens import PARAMETERS, Lens
from .scene import Scene

_ROW = 16  # Sightings. Longer rows are mostly padding; shorter ones take more matrix products.
_NEAREST = 0.02  # Of a point's depth in its anchor. Any nearer, it counts as behind the camera.
_REAL = np.float32  # For single sightings, good to 0.0001 pixels. Their sums are in float64.


def _sums(cells: Indices, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(cells.ravel(), values.ravel(), count), float)


@attrs.frozen(eq=False)
class Elimination:
    """What it takes to recover the disparities, once the other unknowns are solved for."""

    certainties: Floats
    """For each track, as `Scene.certainties`."""
    give: Floats
    couplings: Floats
    """Tracks x (the batch's unknowns, and the gradient): how each disparity is tied to them."""

    def disparity_steps(self, step: Floats) -> Floats:
        """The steps of the disparities that go with a step of the batch's unknowns."""
        pull = self.couplings[:, :-1] @ step.astype(np.float32) + self.couplings[:, -1]
        steps: Floats = -self.give * pull
        return steps


@attrs.frozen(eq=False)
class _Projection:
    """Where a scene puts a batch's tracks."""

    state: bytes
    """All that it depends on, to tell when it is out of date."""
    relative: Floats
    """Pairs x 3 x 4: from the anchor's axes to the target's."""
    located: Floats
    """3 x sightings: x / z, y / z and z in the target's axes."""
    squares: Floats
    """The squared error of each sighting, in pixels."""


class Batch:
    """The sightings of tracks that begin in a few neighbouring keyframes.

    Its unknowns are a turn and a shift, in the camera's own axes, for each keyframe from `first`
    to before `stop`, and then the lens if that is free. Arrays of sightings hold row after row.
    """

    def __init__(
        self, scene: Scene, tracks: Indices, targets: Indices, points: Floats, first_free: int
    ) -> None:
        pairs = scene.anchors[tracks] * len(scene) + targets
        order = np.argsort(pairs, kind="stable")
        pairs, starts, counts = np.unique(pairs[order], return_index=True, return_counts=True)
        rows = -(-counts // _ROW)
        self._first_rows = np.cumsum(rows) - rows
        self._pair = pair = np.repeat(np.arange(len(pairs)), rows)
        rank = (np.arange(len(pair)) - self._first_rows[pair])[:, None] * _ROW + np.arange(_ROW)
        real = rank < counts[pair, None]
        chosen = order[starts[pair, None] + rank * real].ravel()
        self._anchors, self._targets = np.divmod(pairs, len(scene))
        self.tracks, local = np.unique(tracks, return_inverse=True)
        self._local = local[chosen]
        self.real = real.ravel()
        """False where a row is only padded."""
        self._points = points[chosen]
        self.first = max(int(self._anchors[0]), first_free)
        self.stop = max(int(self._targets.max()) + 1, self.first)
        self._lens: Lens | None = None
        self._projection: _Projection | None = None

    def _slots(self, keyframes: Indices) -> Indices:
        """Places among the unknown poses, counted from 1. All held keyframes share place 0."""
        return np.maximum(keyframes - (self.first - 1), 0)

    def _project(self, scene: Scene) -> _Projection:
        lens, disparities = scene.lens, scene.disparities[self.tracks]
        span = slice(self._anchors[0], self.stop)
        inputs = scene.rotations[span], scene.centres[span], disparities, lens.values
        state = b"".join(part.tobytes() for part in inputs)
        if self._projection and self._projection.state == state:
            return self._projection
        if lens is not self._lens:
            self._lens = lens
            self._rays = np.ones((len(self.tracks), 4), _REAL)
            self._rays[:, :3] = lens.rays(scene.origins[self.tracks])
            self._seen = np.array(lens.rays(self._points)[:, :2].T, _REAL, order="C")
        self._rays[:, 3] = disparities
        offsets = scene.centres[self._anchors] - scene.centres[self._targets]
        poses = np.concatenate([scene.rotations[self._anchors], offsets[:, :, None]], axis=2)
        relative = scene.rotations[self._targets].swapaxes(-1, -2) @ poses
        located = np.empty((3, len(self._local)), _REAL)
        np.matmul(
            relative.astype(_REAL).take(self._pair, axis=0),
            self._rays.take(self._local, axis=0).reshape(-1, _ROW, 4).swapaxes(-1, -2),
            out=located.reshape(3, -1, _ROW).transpose(1, 0, 2),
        )
        np.maximum(located[2], _NEAREST, out=located[2])
        located[:2] /= located[2]
        across, down = (located[:2] - self._seen) * lens.focal.astype(_REAL)[:, None]
        self._projection = _Projection(state, relative, located, across * across + down * down)
        return self._projection

    def errors(self, scene: Scene) -> Floats:
        """The squared reprojection error of each sighting."""
        return self._project(scene).squares

    def weights(self, scene: Scene) -> Floats:
        """The trust in each sighting; 0 where a row is only padded."""
        weights: Floats = scene.trust[self.tracks].astype(_REAL).take(self._local) * self.real
        return weights

    def per_track(self, values: Floats) -> Floats:
        """Sum the values of sightings over each track."""
        return _sums(self._local, values, len(self.tracks))

    def normals(
        self,
        scene: Scene,
        tolerance: float,
        expected: Floats,
        stiffness: Floats,
        free_lens: bool,
    ) -> tuple[Floats, Elimination]:
        """Linearize the Cauchy loss, with a spring from each disparity to the `expected` one.

        Return the normal matrix with the disparities eliminated, and the gradient as a last column.
        """
        jacobian, by_disparity = self._derivatives(scene, tolerance, free_lens)
        # The adjoint of each relative pose takes a step of the anchor to the target's axes.
        relative = self._project(scene).relative
        adjoints = np.zeros((len(relative), 6, 6))
        adjoints[:, :3, :3] = adjoints[:, 3:, 3:] = relative[:, :, :3]
        adjoints[:, 3:, :3] = skew(relative[:, :, 3]) @ relative[:, :, :3]
        matrix = self._pose_normals(jacobian, adjoints)
        cross = self._couplings(scene, np.einsum("pas,as->ps", jacobian, by_disparity), adjoints)

        disparities = scene.disparities[self.tracks]
        certainties = self.per_track(by_disparity[0] ** 2 + by_disparity[1] ** 2)
        cross[:, -1] += stiffness * (disparities - expected)
        # A point at infinity that is pushed farther still stays where it is.
        give = ((disparities > 0) | (cross[:, -1] <= 0)) / (certainties + stiffness)
        elimination = Elimination(certainties, give, cross.astype(np.float32))
        cross *= np.sqrt(give)[:, None]
        return (matrix - cross.T @ cross)[:-1], elimination

    def _pose_normals(self, jacobian: Floats, adjoints: Floats) -> Floats:
        """The normal matrix of the unknowns and the gradient, were the disparities held."""
        extra = len(jacobian) - 6
        rows = jacobian.reshape(len(jacobian), 2, -1, _ROW).transpose(1, 2, 0, 3)
        # Without the copy NumPy takes a route for symmetric products, which is slow at this size.
        products = rows @ rows.copy(order="K").swapaxes(-1, -2)
        relative = np.add.reduceat(products[0] + products[1], self._first_rows, dtype=float)
        mapping = np.zeros((len(adjoints), 6 + extra, 12 + extra))
        mapping[:, :6, :6] = adjoints
        mapping[:, :, 6:] = np.diag([-1] * 6 + [1] * extra)
        side = 6 * (self.stop - self.first + 1) + extra
        columns = np.empty((len(adjoints), 12 + extra), np.intp)
        columns[:, :6] = 6 * self._slots(self._anchors)[:, None] + np.arange(6)
        columns[:, 6:12] = 6 * self._slots(self._targets)[:, None] + np.arange(6)
        columns[:, 12:] = np.arange(side - extra, side)
        cells = columns[:, :, None] * side + columns[:, None]
        return _sums(cells, mapping.swapaxes(-1, -2) @ relative @ mapping, side**2).reshape(
            side, side
        )[6:, 6:]

    def _couplings(self, scene: Scene, mixed: Floats, adjoints: Floats) -> Floats:
        """`Elimination.couplings`, from each sighting's products with its disparity's slope."""
        count, slots = len(self.tracks), self.stop - self.first + 1
        anchors, targets = self._slots(self._anchors), self._slots(self._targets)
        poses = np.zeros((count, slots, 6))
        # A track is seen once in a keyframe, so nothing that is not held is written twice.
        places = self._local * slots + np.repeat(targets[self._pair], _ROW) * self.real
        poses.reshape(-1, 6)[places] = -mixed[:6].T
        if anchors[-1]:
            lifts = np.zeros((slots, 6, anchors[-1] + 1, 6))
            lifts[targets, :, anchors] = adjoints
            lifted = poses.reshape(count, -1) @ lifts.reshape(6 * slots, -1)
            own = np.arange(count), self._slots(scene.anchors[self.tracks])
            poses[own] = -lifted.reshape(count, -1, 6)[own]
        return np.column_stack([poses.reshape(count, -1)[:, 6:], *map(self.per_track, mixed[6:])])

    def _derivatives(
        self, scene: Scene, tolerance: float, free_lens: bool
    ) -> tuple[Floats, Floats]:
        """Weighted derivatives of the misses.

        The first is (relative turn and shift, lens, the miss itself) x 2 x sightings; the second,
        by disparity, is 2 x sightings.
        """
        lens, projection = scene.lens, self._project(scene)
        focal = lens.focal.astype(_REAL)[:, None]
        plane, depths = projection.located[:2], projection.located[2]
        x, y = plane
        roots = np.sqrt(
            self.weights(scene) * (depths > _NEAREST) / (1 + projection.squares / tolerance**2)
        )
        scale = roots * focal
        near = scale / depths
        shifted = near * self._rays[:, 3].take(self._local)

        def along(column: int) -> Floats:
            """The slope of the misses along one of the anchor's axes, or along its shift."""
            axis = projection.relative[self._pair, :, column].T.astype(_REAL).repeat(_ROW, axis=1)
            slopes: Floats = near * (axis[:2] - plane * axis[2])
            return slopes

        jacobian = np.zeros((7 + PARAMETERS * free_lens, 2, len(x)), _REAL)
        product = x * y
        jacobian[0, 0], jacobian[0, 1] = -product, -1 - y * y
        jacobian[1, 0], jacobian[1, 1] = 1 + x * x, product
        jacobian[2, 0], jacobian[2, 1] = -y, x
        jacobian[:3] *= scale
        jacobian[3, 0], jacobian[4, 1] = shifted
        jacobian[5] = -shifted * plane
        jacobian[-1] = (plane - self._seen) * scale
        if free_lens:
            by_x, by_y = along(0), along(1)
            rays = self._rays.T[:2].take(self._local, axis=1)
            jacobian[7] = -by_y * rays[1]
            jacobian[6] = scale * plane - by_x * rays[0] + jacobian[7]
            jacobian[7, 1] += scale[1] * y
            jacobian[8], jacobian[9] = by_x / -focal[0], by_y / -focal[1]
            jacobian[8, 0] += roots
            jacobian[9, 1] += roots
            bulge = (lens.bulge(scene.origins[self.tracks]).T / focal).take(self._local, axis=1)
            jacobian[10] = by_x * bulge[0] + by_y * bulge[1] - roots * lens.bulge(self._points).T
        return jacobian, along(3)
