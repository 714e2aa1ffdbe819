"""Whether a shot was taken through a much longer lens than the usual one that is expected.

Through a long lens, a turn and a step aside look much alike, and near and far can change places.
See Szeliski and Kang (1997), "Shape ambiguities in structure from motion".
"""

import math
from collections.abc import Callable

import attrs

from .bootstrap import by_cost
from .bundle import Bundle
from .odometry import reconstruct
from .scene import Scene

_LONGER = 2.5  # Times the usual focal length: a field of view of 28 degrees.
_TURNS_IN_QUESTION = (math.radians(2), math.radians(40))  # A wider turn shows the lens.
_BETTER = 0.95  # The ratio of costs. On rendered orbits through ordinary lenses it is 1 or more.
_ANOTHER_TURN = math.radians(2)  # A smaller difference is harmless.


def longer_lens_fits_better(scene: Scene, reached: Callable[[int], None]) -> bool:
    """Solve a shot that turns and steps aside again, expecting a long lens, and compare."""
    least, most = _TURNS_IN_QUESTION
    steps_aside = scene.centres.any() and not scene.moves_along_its_axis()
    if scene.lens.given or not steps_aside or not least < scene.widest_turn() < most:
        return False
    longer = attrs.evolve(scene.lens, values=scene.lens.usual).zoomed(_LONGER)
    rival = reconstruct(scene.views, attrs.evolve(longer, usual=longer.values), reached)
    (lower, best), (higher, _) = by_cost([Bundle(one, 1, len(one)) for one in (scene, rival)])
    differs = abs(rival.widest_turn() - scene.widest_turn()) > _ANOTHER_TURN
    return differs and best is rival and lower < _BETTER * higher
