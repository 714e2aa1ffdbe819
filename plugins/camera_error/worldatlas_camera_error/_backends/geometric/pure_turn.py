"""How well a turn on the spot explains the motion between two frames."""

import numpy as np

from .arrays import Floats, lengths, quantile
from .lens import Lens


def fit_turn(before: Floats, after: Floats, lens: Lens) -> tuple[Floats, Floats, Lens]:
    """Fit a rotation, and the focal length unless it is known, to the better half of the pairs.

    Return the second camera's rotation in the first's axes, each pair's error in pixels, and the
    lens.
    """
    first, second = lens.rays(before), lens.rays(after)
    weights = np.ones(len(first))
    zoom, reach = 0.0, 0.0 if lens.given else 0.7
    for _ in range(6):
        zooms = zoom + reach * np.linspace(-1, 1, 5 if reach else 1)
        scales = np.exp(np.outer(zooms, [0, 0, 1]))[:, None]
        ours, theirs = first * scales, second * scales
        covariances = (ours * (weights / lengths(ours) / lengths(theirs))[..., None]).mT @ theirs
        u, _, vt = np.linalg.svd(covariances)
        u[:, :, 2] *= np.sign(np.linalg.det(u @ vt))[:, None]
        rotations = u @ vt
        errors = lens.errors(ours @ rotations / scales, after)
        unusual = zooms + lens.values[0] - lens.usual[0]
        best = np.argmin(errors @ weights * (1 + 0.3 * unusual**2))
        zoom, reach = zooms[best], reach * 0.4
        weights = (1 + (errors[best] / (quantile(errors[best], 0.5) + 0.05)) ** 2) ** -2
    return rotations[best], errors[best], lens.zoomed(np.exp(zoom))
