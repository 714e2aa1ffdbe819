"""Robust bundle adjustment by Levenberg-Marquardt, in time linear in the number of keyframes."""

import numpy as np
from scipy.linalg import LinAlgError, solveh_banded

from .arrays import Floats, turns
from .lens import PARAMETERS
from .reprojection import Batch, Normals
from .scene import Scene

_BATCH = 6000  # Sightings, about.
_QUIETEST = 0.1
_DEPTH_SPRING = 0.25  # Squared pixels for being off by the usual disparity.


class Bundle:
    """The keyframes from `first_free` to before `stop`, and the tracks that they see.

    Earlier keyframes are held; sightings in the last `held` of them count too.
    """

    def __init__(self, scene: Scene, first_free: int, stop: int, *, held: int = 0) -> None:
        self.scene, self.first, self.stop = scene, first_free, stop
        keyframes = range(max(first_free - held, 1), stop)
        sightings = [scene.sightings[keyframe] for keyframe in keyframes]
        tracks, points = (np.concatenate(part) for part in zip(*sightings, strict=True))
        targets = np.repeat(np.int32(keyframes), [len(seen) for seen, _ in sightings])
        order = np.argsort(tracks, kind="stable")
        cuts = np.searchsorted(tracks[order], tracks[order[_BATCH : -_BATCH // 2 : _BATCH]])
        self.batches = [
            Batch(scene, tracks[part], targets[part], points[part], first_free)
            for part in np.split(order, cuts)
            if len(part)
        ]
        self._springs: list[tuple[Floats, Floats]] = []

    def adjust(
        self,
        iterations: int,
        *,
        tolerance: float | None = None,
        free_lens: bool = False,
        enough: float = 2e-3,
    ) -> float:
        """Improve the scene until a step gains less than the share `enough`; return the cost.

        Errors beyond `tolerance` pixels count less and less. It follows the noise by default.
        """
        scene = self.scene
        tolerance = tolerance or 2 * scene.noise
        self._springs = []
        for batch in self.batches:
            # A measured depth is only damped: pulling it to a mean would bend the scale.
            usual = scene.usual[scene.anchors[batch.tracks]]
            expected = np.where(
                scene.measured(batch.tracks), scene.disparities[batch.tracks], usual
            )
            self._springs.append((expected, _DEPTH_SPRING / usual**2))
        cost, damping = self._cost(tolerance), 1e-5
        for _ in range(iterations if self.batches else 0):
            normals = [
                batch.normals(scene, tolerance, *spring, free_lens)
                for batch, spring in zip(self.batches, self._springs, strict=True)
            ]
            before = cost
            while damping < 10 and (cost := self._try(normals, damping, tolerance, cost)) == before:
                damping *= 30
            damping /= 10
            for batch, part in zip(self.batches, normals, strict=True):
                known = scene.certainties[batch.tracks] if self.first > 1 else 0
                scene.certainties[batch.tracks] = np.maximum(part.certainties, known)
            if before - cost <= enough * before:
                break
        return cost

    def reweigh(self) -> None:
        """Measure the noise, and lower the trust in tracks whose errors are far above it."""
        scene = self.scene
        errors = [batch.errors(scene) for batch in self.batches]
        real = [part[batch.real] for batch, part in zip(self.batches, errors, strict=True)]
        if real:
            scene.noise = max(float(np.sqrt(np.median(np.concatenate(real)))), _QUIETEST)
        for batch, part in zip(self.batches, errors, strict=True):
            mean = batch.per_track(part * batch.real) / batch.per_track(batch.real * 1.0)
            scene.trust[batch.tracks] = 1 / (1 + mean / (3 * scene.noise) ** 2)

    def _cost(self, tolerance: float) -> float:
        scene = self.scene
        cost = scene.lens.cost()
        for batch, (expected, stiffness) in zip(self.batches, self._springs, strict=True):
            losses = np.log1p(batch.errors(scene) / tolerance**2) * tolerance**2
            cost += float((losses * batch.weights(scene)).sum())
            cost += float(stiffness @ (scene.disparities[batch.tracks] - expected) ** 2)
        return cost

    def _try(self, normals: list[Normals], damping: float, tolerance: float, cost: float) -> float:
        """Take a step, and keep it if it lowers the cost. Return the cost afterwards."""
        scene, free = self.scene, slice(self.first, self.stop)
        try:
            step, lens_step = self._solve(normals, damping)
        except LinAlgError:
            return cost
        saved = scene.rotations[free].copy(), scene.centres[free].copy(), scene.lens
        disparities = [scene.disparities[batch.tracks] for batch in self.batches]
        scene.centres[free] += np.einsum("kij,kj->ki", scene.rotations[free], step[:, 3:])
        scene.rotations[free] = scene.rotations[free] @ turns(step[:, :3])
        if len(lens_step):
            scene.lens = scene.lens.moved(lens_step)
        for batch, part, old in zip(self.batches, normals, disparities, strict=True):
            poses = step[batch.first - self.first : batch.stop - self.first]
            change = part.own_steps - part.couplings @ np.float32(np.r_[poses.ravel(), lens_step])
            scene.disparities[batch.tracks] = np.maximum(old + change, 0)
        if (lowered := self._cost(tolerance)) < cost:
            return lowered
        scene.rotations[free], scene.centres[free], scene.lens = saved
        for batch, old in zip(self.batches, disparities, strict=True):
            scene.disparities[batch.tracks] = old
        return cost

    def _solve(self, normals: list[Normals], damping: float) -> tuple[Floats, Floats]:
        """The steps of the poses and the lens, from a banded matrix that the lens borders."""
        sizes = [6 * (batch.stop - batch.first) for batch in self.batches]
        count, extra = 6 * (self.stop - self.first), len(normals[0].gradient) - sizes[0]
        band = np.zeros((max(*sizes, 1), count))
        border, corner = np.zeros((count, extra + 1)), np.zeros((extra, extra + 1))
        for batch, part, size in zip(self.batches, normals, sizes, strict=True):
            start = 6 * (batch.first - self.first)
            # Read with rows one longer, each row of the matrix begins at its diagonal.
            sheared = np.r_[np.triu(part.matrix[:size, :size]).ravel(), np.zeros(size)]
            band[:size, start : start + size] += sheared.reshape(size, size + 1)[:, :size].T
            edge = np.c_[part.matrix[:, size:], part.gradient]
            border[start : start + size] += edge[:size]
            corner += edge[size:]
        band[0] += damping * band[0] + 1e-3
        solved = solveh_banded(band, border, lower=True, check_finite=False)
        lens_step = np.zeros(0)
        if extra == PARAMETERS:
            lens = self.scene.lens
            corner[:, :-1] += np.diag(lens.stiffness + damping * corner.diagonal())
            corner[:, -1] += lens.stiffness * (lens.values - lens.usual)
            corner -= border[:, :-1].T @ solved
            lens_step = -np.linalg.solve(corner[:, :-1], corner[:, -1])
            if not abs(lens_step[:2]).max() < 1:
                raise LinAlgError("The step is too long for a linear model of the lens")
        return -(solved[:, -1] + solved[:, :-1] @ lens_step).reshape(-1, 6), lens_step
