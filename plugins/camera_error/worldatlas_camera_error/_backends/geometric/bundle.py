"""Robust bundle adjustment by Levenberg-Marquardt, in time linear in the number of keyframes.

Depths are eliminated by the Schur complement, as in Triggs et al. (2000), "Bundle adjustment: a
modern synthesis".
"""

from collections.abc import Callable

import numpy as np

from .arrays import Floats, quantile, turns
from .banded import BandedSystem
from .lens import PARAMETERS
from .reprojection import Batch, Elimination
from .scene import Scene

_BATCH = 6000  # Sightings, about.
_QUIETEST = 0.1  # Pixels of noise.
_DEPTH_SPRING = 0.25  # Squared pixels for being off by the usual disparity.
_SMALL_GAIN, _SMALL_ROUGH_GAIN = 2e-3, 0.01  # Shares of the cost under which adjusting stops.
TOLERANCE = 2  # Times the noise: the scale of Cauchy's loss.
_HALF_TRUST = 3  # Times the noise: the error at which a track counts half.
_FIRST_DAMPING, _MOST_DAMPING = 1e-5, 10  # Of the diagonal.
_AFTER_FAILURE, _AFTER_SUCCESS = 30, 10  # The factors by which the damping rises and falls.


class Bundle:
    """The keyframes from `first_free` to before `stop`, and the tracks that they see.

    Earlier keyframes are held; sightings in the last `held` of them count too.
    """

    def __init__(self, scene: Scene, first_free: int, stop: int, *, held: int = 0) -> None:
        self.scene, self.first, self.stop = scene, first_free, stop
        keyframes = range(max(first_free - held, 1), stop)
        sightings = [scene.sightings[keyframe] for keyframe in keyframes]
        tracks, points = (np.concatenate(part) for part in zip(*sightings, strict=True))
        targets = np.repeat(keyframes, [len(seen) for seen, _ in sightings])
        order = np.argsort(tracks, kind="stable")
        in_order = tracks[order]
        firsts = in_order[_BATCH : -_BATCH // 2 : _BATCH]
        cuts = np.searchsorted(in_order, firsts)
        self.batches = [
            Batch(scene, tracks[part], targets[part], points[part], first_free)
            for part in np.split(order, cuts)
            if len(part)
        ]
        self._track_length = (len(tracks) + 1) / (sum(len(b.tracks) for b in self.batches) + 1)
        self._springs: list[tuple[Floats, Floats]] = []

    def adjust(
        self,
        iterations: int,
        *,
        free_lens: bool = False,
        enough: float = _SMALL_GAIN,
        beat: Callable[[], None] = lambda: None,
    ) -> None:
        """Improve the scene until a step gains less than the share `enough`; `beat` at each."""
        scene = self.scene
        free_lens = free_lens and not scene.lens.given
        tolerance = TOLERANCE * scene.noise
        self._springs = []
        for batch in self.batches:
            # A measured depth is only damped: pulling it to a mean would bend the scale.
            usual = scene.usual[scene.anchors[batch.tracks]]
            expected = np.where(
                scene.measured(batch.tracks), scene.disparities[batch.tracks], usual
            )
            self._springs.append((expected, _DEPTH_SPRING / usual**2))
        cost, damping = self._cost(tolerance), _FIRST_DAMPING
        for _ in range(iterations if self.batches else 0):
            system, eliminations = self._linearize(tolerance, free_lens)
            beat()
            before = cost
            while damping < _MOST_DAMPING:
                cost = self._try(system, eliminations, damping, tolerance, before)
                if cost < before:
                    break
                damping *= _AFTER_FAILURE
            damping /= _AFTER_SUCCESS
            if before - cost <= enough * before:
                break

    def settle(self, rounds: int, iterations: int, *, free_lens: bool = False) -> None:
        """Adjust from a rough start, narrowing the tolerance as the errors fall."""
        for _ in range(rounds):
            self.reweigh()
            self.adjust(iterations, free_lens=free_lens, enough=_SMALL_ROUGH_GAIN)
        self.reweigh()

    def misfit(self, tolerance: float) -> float:
        """A soft count of the sightings that miss by over `tolerance`, to compare solutions by."""
        errors = [batch.errors(self.scene)[batch.real] for batch in self.batches]
        return float(sum((part / (part + tolerance**2)).sum() for part in errors))

    def reweigh(self) -> None:
        """Measure the noise, and lower the trust in tracks whose errors are far above it."""
        scene = self.scene
        errors = [batch.errors(scene) for batch in self.batches]
        real = [part[batch.real] for batch, part in zip(self.batches, errors, strict=True)]
        if real:
            scene.noise = max(quantile(np.concatenate(real), 0.5) ** 0.5, _QUIETEST)
        for batch, part in zip(self.batches, errors, strict=True):
            mean = batch.per_track(part * batch.real) / batch.per_track(batch.real * 1.0)
            scene.trust[batch.tracks] = 1 / (1 + mean / (_HALF_TRUST * scene.noise) ** 2)

    def _lens_stiffness(self) -> Floats:
        return self.scene.lens.stiffness(self.scene.noise, self._track_length)

    def _cost(self, tolerance: float) -> float:
        scene = self.scene
        cost = float(self._lens_stiffness() @ (scene.lens.values - scene.lens.usual) ** 2)
        for batch, (expected, stiffness) in zip(self.batches, self._springs, strict=True):
            losses = np.log1p(batch.errors(scene) / tolerance**2) * tolerance**2
            cost += float(losses @ batch.weights(scene))
            cost += float(stiffness @ (scene.disparities[batch.tracks] - expected) ** 2)
        return cost

    def _linearize(
        self, tolerance: float, free_lens: bool
    ) -> tuple[BandedSystem, list[Elimination]]:
        scene, lens = self.scene, self.scene.lens
        width = max(6 * (batch.stop - batch.first) for batch in self.batches)
        system = BandedSystem(6 * (self.stop - self.first), width, PARAMETERS * free_lens)
        system.add_diagonal(np.tile(scene.locks, self.stop - self.first))
        if free_lens:
            system.add_springs(self._lens_stiffness(), lens.values - lens.usual)
        eliminations = []
        for batch, spring in zip(self.batches, self._springs, strict=True):
            block, elimination = batch.normals(scene, tolerance, *spring, free_lens)
            system.add(6 * (batch.first - self.first), block)
            eliminations.append(elimination)
            # A window sees only some of a track's views.
            known = scene.certainties[batch.tracks] if self.first > 1 else 0
            scene.certainties[batch.tracks] = np.maximum(elimination.certainties, known)
        return system, eliminations

    def _try(
        self,
        system: BandedSystem,
        eliminations: list[Elimination],
        damping: float,
        tolerance: float,
        cost: float,
    ) -> float:
        """Take a step, and keep it if it lowers the cost. Return the cost afterwards."""
        scene, free = self.scene, slice(self.first, self.stop)
        try:
            step, lens_step = system.solve(damping)
        except np.linalg.LinAlgError:
            return cost
        if not np.all(np.abs(lens_step[:2]) < 1):  # Logarithms: far too long a step.
            return cost
        step = step.reshape(-1, 6)
        saved = scene.rotations[free].copy(), scene.centres[free].copy(), scene.lens
        disparities = [scene.disparities[batch.tracks] for batch in self.batches]
        scene.centres[free] += np.einsum("kij,kj->ki", scene.rotations[free], step[:, 3:])
        scene.rotations[free] = scene.rotations[free] @ turns(step[:, :3])
        if len(lens_step):
            scene.lens = scene.lens.moved(lens_step)
        for batch, part, old in zip(self.batches, eliminations, disparities, strict=True):
            poses = step[batch.first - self.first : batch.stop - self.first]
            change = part.disparity_steps(np.concatenate([poses.ravel(), lens_step]))
            scene.disparities[batch.tracks] = np.maximum(old + change, 0)
        if (lowered := self._cost(tolerance)) < cost:
            return lowered
        scene.rotations[free], scene.centres[free], scene.lens = saved
        for batch, old in zip(self.batches, disparities, strict=True):
            scene.disparities[batch.tracks] = old
        return cost
