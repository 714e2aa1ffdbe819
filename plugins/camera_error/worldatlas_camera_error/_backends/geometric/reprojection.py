"""Reprojection errors of a scene and their derivatives, laid out for NumPy.

Sightings are packed in rows that share an anchor and a target keyframe. Derivatives are taken
with respect to the relative pose of that pair, summed along the row by a matrix product, and only
then mapped to the two keyframes' own poses.
"""

import attrs
import numpy as np

from .arrays import Floats, Indices, skew
from .lens import PARAMETERS, Lens
from .scene import Scene

_ROW = 16


def _sums(cells: Indices, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(cells.ravel(), values.ravel(), count), float)


@attrs.frozen(eq=False)
class Elimination:
    """What it takes to recover the disparities, once the other unknowns are solved for."""

    certainties: Floats
    """For each track, as `Scene.certainties`."""
    give: Floats
    gradient: Floats
    couplings: Floats
    """Rows x unknowns x row length: how each sighting ties its disparity to other unknowns,"""
    columns: Indices
    """and which of the batch's unknowns those are."""


class Batch:
    """The sightings of tracks that begin in a few neighbouring keyframes.

    Its unknowns are a turn and a shift, in the camera's own axes, for each keyframe from `first`
    to before `stop`, and then the lens if that is free.
    """

    def __init__(
        self, scene: Scene, tracks: Indices, targets: Indices, points: Floats, first_free: int
    ) -> None:
        pairs = scene.anchors[tracks] * len(scene) + targets
        order = np.argsort(pairs, kind="stable")
        pairs, starts, counts = np.unique(pairs[order], return_index=True, return_counts=True)
        rows = -(-counts // _ROW)
        pair = np.repeat(np.arange(len(pairs)), rows)
        rank = (np.arange(len(pair)) - (np.cumsum(rows) - rows)[pair])[:, None] * _ROW
        rank = rank + np.arange(_ROW)
        real = rank < counts[pair, None]
        chosen = order[starts[pair, None] + rank * real]
        self.anchors, self.targets = np.divmod(pairs[pair], len(scene))
        self.tracks, local = np.unique(tracks, return_inverse=True)
        self.local = local[chosen].astype(np.int32)
        self.real = real
        self.points = points[chosen]
        self.first = max(int(self.anchors[0]), first_free)
        self.stop = max(int(self.targets.max()) + 1, self.first)
        self._lens: Lens | None = None

    def _project(self, scene: Scene) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Relative rotations and shifts, anchor rays, points in the target's axes, and misses."""
        lens = scene.lens
        inverse = scene.rotations[self.targets].mT
        rotations = inverse @ scene.rotations[self.anchors]
        shifts = inverse @ (scene.centres[self.anchors] - scene.centres[self.targets])[:, :, None]
        if lens is not self._lens:
            self._lens = lens
            self._rays = lens.rays(scene.origins[self.tracks]).T.copy()
            seen = lens.rays(self.points.reshape(-1, 2))[:, :2].reshape(-1, _ROW, 2)
            self._seen = np.ascontiguousarray(seen.mT)
        rays = self._rays.take(self.local, axis=1).transpose(1, 0, 2)
        located = (
            rotations @ rays + shifts * scene.disparities[self.tracks].take(self.local)[:, None]
        )
        np.maximum(located[:, 2], 0.02, out=located[:, 2])
        misses = (located[:, :2] / located[:, 2:] - self._seen) * lens.focal[:, None]
        return rotations, shifts, rays, located, misses

    def errors(self, scene: Scene) -> Floats:
        """Squared reprojection errors, in rows."""
        misses = self._project(scene)[-1]
        squares: Floats = misses[:, 0] ** 2 + misses[:, 1] ** 2
        return squares

    def weights(self, scene: Scene) -> Floats:
        """The trust in each sighting; 0 where a row is only padded."""
        weights: Floats = scene.trust[self.tracks].take(self.local) * self.real
        return weights

    def per_track(self, values: Floats) -> Floats:
        """Sum values in rows over each track."""
        return _sums(self.local, values, len(self.tracks))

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
        jacobian, by_disparity, mapping = self._derivatives(scene, tolerance, free_lens)
        width = 6 * (self.stop - self.first) + PARAMETERS * free_lens
        # Two more columns: the gradient, and a sink for the keyframes that are held.
        poses = 6 * (np.stack([self.anchors, self.targets], axis=1)[:, :, None] - self.first)
        poses = np.where(poses < 0, width + 1, poses + np.arange(6)).reshape(-1, 12)
        shared = np.arange(width - PARAMETERS * free_lens, width + 1)
        columns = np.hstack([poses, np.broadcast_to(shared, (len(poses), len(shared)))])
        side = width + 2

        flat = jacobian.reshape(len(jacobian), -1, 2 * _ROW)
        blocks = mapping @ (flat @ flat.mT) @ mapping.mT
        cells = columns[:, :, None] * side + columns[:, None]
        matrix = _sums(cells, blocks, side * side).reshape(side, side)
        mixed = mapping @ np.einsum("rpas,ras->rps", jacobian, by_disparity)
        cells = self.local[:, None] * side + columns[:, :, None]
        cross = _sums(cells, mixed, len(self.tracks) * side).reshape(-1, side)

        disparities = scene.disparities[self.tracks]
        certainties = self.per_track(by_disparity[:, 0] ** 2 + by_disparity[:, 1] ** 2)
        cross[:, width] += stiffness * (disparities - expected)
        # A point at infinity that is pushed farther still stays where it is.
        give = np.where(
            (disparities <= 0) & (cross[:, width] > 0), 0, 1 / (certainties + stiffness)
        )
        gradient, couplings = cross[:, width].copy(), mixed.astype(np.float32)
        cross *= np.sqrt(give)[:, None]
        reduced = (matrix - cross.T @ cross)[:width, :-1]
        return reduced, Elimination(certainties, give, gradient, couplings, columns)

    def disparity_steps(self, elimination: Elimination, step: Floats) -> Floats:
        """The steps of the disparities that go with a step of the batch's unknowns."""
        moves = np.append(step, (0, 0)).astype(np.float32)[elimination.columns]
        pull = self.per_track(moves[:, None] @ elimination.couplings)
        return -elimination.give * (elimination.gradient + pull)

    def _derivatives(
        self, scene: Scene, tolerance: float, free_lens: bool
    ) -> tuple[Floats, Floats, Floats]:
        """Weighted derivatives of the misses, and the map from a pair's unknowns to the batch's.

        The first is rows x (relative turn and shift, lens, the miss itself) x 2 x row length; the
        second is by disparity.
        """
        lens = scene.lens
        rotations, shifts, rays, located, misses = self._project(scene)
        squares = misses[:, 0] ** 2 + misses[:, 1] ** 2
        roots = np.sqrt(self.weights(scene) * (located[:, 2] > 0.02) / (1 + squares / tolerance**2))
        scale = roots[:, None] * lens.focal[:, None]
        plane = located[:, :2] / located[:, 2:]
        x, y = plane[:, 0], plane[:, 1]
        near = scale / located[:, 2:]
        shifted = near * scene.disparities[self.tracks].take(self.local)[:, None]

        extra = PARAMETERS * free_lens + 1
        jacobian = np.zeros((len(x), 6 + extra, 2, _ROW))
        jacobian[:, 0, 0], jacobian[:, 0, 1] = -x * y, -1 - y * y
        jacobian[:, 1, 0], jacobian[:, 1, 1] = 1 + x * x, x * y
        jacobian[:, 2, 0], jacobian[:, 2, 1] = -y, x
        jacobian[:, :3] *= scale[:, None]
        jacobian[:, 3, 0], jacobian[:, 4, 1] = shifted[:, 0], shifted[:, 1]
        jacobian[:, 5] = -shifted * plane
        jacobian[:, -1] = misses * roots[:, None]
        if free_lens:
            by_x = near * (rotations[:, :2, :1] - plane * rotations[:, 2:, :1])
            by_y = near * (rotations[:, :2, 1:2] - plane * rotations[:, 2:, 1:2])
            jacobian[:, 7] = -by_y * rays[:, 1:2]
            jacobian[:, 6] = scale * plane - by_x * rays[:, :1] + jacobian[:, 7]
            jacobian[:, 7, 1] += scale[:, 1] * y
            jacobian[:, 8], jacobian[:, 9] = -by_x / lens.focal[0], -by_y / lens.focal[1]
            jacobian[:, 8, 0] += roots
            jacobian[:, 9, 1] += roots
            bulge = (lens.bulge(scene.origins[self.tracks]) / lens.focal).take(self.local, axis=0)
            jacobian[:, 10] = by_x * bulge[:, None, :, 0] + by_y * bulge[:, None, :, 1]
            jacobian[:, 10] -= roots[:, None] * lens.bulge(self.points).mT

        mapping = np.zeros((len(x), 12 + extra, 6 + extra))
        mapping[:, :3, :3] = mapping[:, 3:6, 3:6] = rotations.mT
        mapping[:, :3, 3:6] = (skew(shifts[:, :, 0]) @ rotations).mT
        mapping[:, 6:] = np.diag([-1] * 6 + [1] * extra)
        return jacobian, near * (shifts[:, :2] - plane * shifts[:, 2:]), mapping
