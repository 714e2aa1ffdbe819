"""The camera's intrinsics, and what is believed about them before any frame is seen."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from worldatlas_core import SampleError

from .arrays import Floats, lengths

PARAMETERS = 5
_USUAL_FOCAL = 0.8  # Times the longer side: a field of view of 64 degrees.
_SPREADS = (0.3, 0.05, 0.04, 0.04, 0.005)  # Of `values`; the centre's are times the longer side.
# A long lens shows so little perspective that it cannot reveal its centre or its distortion.
_LONG_SPREADS = (1.0, 0.01, 0.01, 0.01, 0.002)
# Neighbouring tracks err alike, so the data seem surer than they are.
_CAUTION = 3.5
_QUIETEST = 0.25  # Pixels of noise.
_PLAUSIBLE_FOCAL = (0.05, 50)  # Times the longer side. Beyond, a given value has another unit.
NEAREST_DEPTH = 0.05
"""Of a direction's length. What is nearer, or behind the camera, is projected as if it lay here."""


@attrs.frozen(eq=False)
class Lens:
    """A pinhole with one term of radial distortion, in working pixels."""

    size: tuple[int, int]
    values: Floats
    """log fx, log (fy / fx), cx, cy, and the distortion at the frame's corner."""
    usual: Floats
    given: bool = False
    spreads: Sequence[float] = _SPREADS

    @classmethod
    def unknown(cls, size: tuple[int, int], source_size: tuple[int, int]) -> Self:
        """An ordinary lens, which the footage may correct."""
        aspect = math.log(size[1] / source_size[1] * source_size[0] / size[0])
        usual = np.array([math.log(_USUAL_FOCAL * max(size)), aspect, *np.subtract(size, 1) / 2, 0])
        return cls(size, usual, usual)

    @classmethod
    def known(
        cls, size: tuple[int, int], source_size: tuple[int, int], given: Sequence[float]
    ) -> Self:
        """A lens held at fx, fy, cx, cy, given in source pixels."""
        least, most = _PLAUSIBLE_FOCAL
        if not all(least < focal / max(source_size) < most for focal in given[:2]):
            raise SampleError(
                f"`intrinsics` {list(given)} do not suit this video: "
                "give fx, fy, cx, cy in pixels, not as shares of the frame"
            )
        fx, fy, cx, cy = np.tile(np.divide(size, source_size), 2) * given
        values = np.array([math.log(fx), math.log(fy / fx), cx - 0.5, cy - 0.5, 0])
        return cls(size, values, values, given=True)

    @cached_property
    def focal(self) -> Floats:
        """fx and fy."""
        focal: Floats = np.exp(np.cumsum(self.values[:2]))
        return focal

    @property
    def centre(self) -> Floats:
        """The principal point."""
        return self.values[2:4]

    def zoomed(self, factor: float) -> "Lens":
        """The lens with a focal length that is `factor` times as long."""
        return self.moved(np.array([math.log(factor), 0, 0, 0, 0]))

    def expected_long(self, factor: float) -> "Lens":
        """The same lens, expected to be roughly `factor` times as long as usual."""
        usual = self.usual + np.array([math.log(factor), 0, 0, 0, 0])
        return attrs.evolve(self, usual=usual, spreads=_LONG_SPREADS)

    def intrinsics(self, source_size: tuple[int, int]) -> list[float]:
        """fx, fy, cx, cy in source pixels."""
        scale = np.tile(np.divide(source_size, self.size), 2)
        return [float(value) for value in np.r_[self.focal, self.centre + 0.5] * scale]

    def bulge(self, points: Floats) -> Floats:
        """How far a unit of distortion moves each point."""
        width, height = self.size
        offsets = np.array(points.T, order="C")  # NumPy is slow along an axis of two.
        offsets[0] -= (width - 1) / 2
        offsets[1] -= (height - 1) / 2
        offsets *= (offsets[0] ** 2 + offsets[1] ** 2) * (4 / (width**2 + height**2))
        return offsets.T

    def rays(self, points: Floats) -> Floats:
        """The directions (x, y, 1) in which N x 2 points are seen."""
        rays = np.ones((3, len(points)))
        plane = rays[:2]
        plane[:] = points.T
        if self.values[4]:
            plane += self.values[4] * self.bulge(plane.T).T
        plane -= self.centre[:, None]
        plane /= self.focal[:, None]
        return rays.T

    def errors(self, directions: Floats, points: Floats) -> Floats:
        """The distances in pixels from points to the images of directions in the camera's axes."""
        images = directions[..., :2] / np.maximum(directions[..., 2:], NEAREST_DEPTH)
        return lengths((images - self.rays(points)[:, :2]) * self.focal)

    def moved(self, step: Floats) -> "Lens":
        """The lens after a step of the solver."""
        return attrs.evolve(self, values=self.values + step)

    def stiffness(self, noise: float, track_length: float) -> Floats:
        """The cost, in squared pixels, of a squared unit of difference from the usual values.

        The sightings of one track share its errors, so the cost grows with their number.
        """
        spreads = np.multiply(self.spreads, [1, 1, max(self.size), max(self.size), 1])
        stiffness: Floats = track_length * (_CAUTION * max(noise, _QUIETEST) / spreads) ** 2
        return stiffness
