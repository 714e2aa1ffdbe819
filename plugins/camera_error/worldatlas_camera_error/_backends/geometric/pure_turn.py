"""How well a turn on the spot explains the motion between two frames.

The rotation is that of Kabsch (1976), "A solution for the best rotation to relate two sets of
vectors".
"""

import numpy as np

from .arrays import Floats, lengths, quantile
from .lens import Lens

_ROUNDS = 6
_ZOOM_REACH = 0.7  # The logarithm of the focal length is first sought this far to each side,
_ZOOM_STEPS, _NARROWING = 5, 0.4  # in so many steps, and then within this share of the last reach.
_ODD_LENS = 0.3  # The share that is added to the error, for a squared unit of that logarithm.
_LEAST_TOLERANCE = 0.05  # Pixels.


def fit_turn(before: Floats, after: Floats, lens: Lens) -> tuple[Floats, Floats, Lens]:
    """Fit a rotation, and the focal length unless it is known, to the better half of the pairs.

    Return the second camera's rotation in the first's axes, each pair's error in pixels, and the
    lens.
    """
    first, second = lens.rays(before), lens.rays(after)
    weights = np.ones(len(first))
    zoom, reach = 0.0, 0.0 if lens.given else _ZOOM_REACH
    for _ in range(_ROUNDS):
        zooms = zoom + reach * np.linspace(-1, 1, _ZOOM_STEPS if reach else 1)
        scales = np.exp(np.outer(zooms, [0, 0, 1]))[:, None]
        ours, theirs = first * scales, second * scales
        covariances = (ours * (weights / lengths(ours) / lengths(theirs))[..., None]).swapaxes(
            -1, -2
        ) @ theirs
        u, _, vt = np.linalg.svd(covariances)
        u[:, :, 2] *= np.sign(np.linalg.det(u @ vt))[:, None]
        rotations = u @ vt
        errors = lens.errors(ours @ rotations / scales, after)
        unusual = zooms + lens.values[0] - lens.usual[0]
        best = np.argmin(errors @ weights * (1 + _ODD_LENS * unusual**2))
        zoom, reach = zooms[best], reach * _NARROWING
        tolerance = quantile(errors[best], 0.5) + _LEAST_TOLERANCE
        weights = (1 + (errors[best] / tolerance) ** 2) ** -2  # Geman and McClure's.
    return rotations[best], errors[best], lens.zoomed(np.exp(zoom))
