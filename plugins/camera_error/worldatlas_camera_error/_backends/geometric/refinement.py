"""Adjusts all keyframes and the lens together."""

import math
from collections.abc import Callable

from .bundle import Bundle
from .scene import Scene

_EXTRA_ROUNDS = 5
_ITERATIONS = 8  # In one round.
_SETTLED_FOCAL = 0.01  # The relative change in a round at which the lens has settled.


def refine(scene: Scene, stop: int, beat: Callable[[], None], rounds: int) -> Bundle:
    """Adjust all keyframes before `stop`, and the lens, for longer while that keeps changing."""
    bundle = Bundle(scene, 1, stop)
    for done in range(1, rounds + _EXTRA_ROUNDS + 1):
        focal = scene.lens.focal[0]
        bundle.reweigh()
        bundle.adjust(_ITERATIONS, free_lens=True, beat=beat)
        if done >= rounds and math.isclose(scene.lens.focal[0], focal, rel_tol=_SETTLED_FOCAL):
            break
    bundle.reweigh()
    return bundle
