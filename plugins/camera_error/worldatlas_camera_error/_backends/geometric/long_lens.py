"""Shots through a much longer lens than the usual one that is expected.

Through a long lens, a turn and a step aside look much alike, and near and far can change places.
See Szeliski and Kang (1997), "Shape ambiguities in structure from motion".
"""

import math
from collections.abc import Callable

import attrs

from .bootstrap import by_cost
from .bundle import Bundle
from .odometry import reconstruct
from .refinement import refine
from .scene import Scene

_LONGER = 4.0  # Times the usual focal length: 18 degrees. From too short a one, the solver stalls.
_LONG = 1.5  # Times the usual focal length. From here on, expecting the usual one biases the turn.
_TURNS_IN_QUESTION = (math.radians(1.5), math.radians(40))  # A wider turn shows the lens.
_GROUND_BELOW = 0.5  # Of `Scene.nearer_below`. Near and far cannot then have changed places.
_BETTER = 0.93  # The ratio of costs. Long lenses gave about 0.88, and warped sideways moves 0.95.
# The cost has a long, flat valley, in which small gains still change the turn by degrees.
_ROUNDS, _ITERATIONS, _SMALL_GAIN = 8, 10, 1e-5
_PRECISE = 0.6  # Pixels of noise. With more, as on water, the valley is not worth following.
_SETTLED_TURN = math.radians(0.03)  # The change in a round at which the turn has settled.


def with_long_lens(scene: Scene, reached: Callable[[int], None]) -> Scene:
    """Solve a shot that turns and steps aside again, if a long lens might explain it better."""
    least, most = _TURNS_IN_QUESTION
    steps_aside = scene.centres.any() and not scene.moves_along_its_axis()
    if not steps_aside or not least < scene.widest_turn() < most or scene.lens.given:
        return scene
    longer = scene.lens.expected_long(_LONGER)
    is_long = scene.lens.values[0] - scene.lens.usual[0] > math.log(_LONG)
    if scene.noise > _PRECISE if is_long else scene.nearer_below() > _GROUND_BELOW:
        return scene
    # The first keyframes cannot show the lens, and would let it shrink to a wrong minimum.
    held = attrs.evolve(longer, values=longer.usual, given=True)
    rival = reconstruct(scene.views, held, reached)
    rival.lens = attrs.evolve(held, given=False)
    refine(rival, len(rival), lambda: None, rounds=1)
    if is_long:  # Neither is an ordinary lens, so neither is favoured.
        scene.lens = longer
        return by_cost([_converged(one, reached) for one in (scene, rival)])[0][1]
    (lower, best), (higher, _) = by_cost([Bundle(one, 1, len(one)) for one in (scene, rival)])
    return _converged(rival, reached).scene if best is rival and lower < _BETTER * higher else scene


def _converged(scene: Scene, reached: Callable[[int], None]) -> Bundle:
    bundle = Bundle(scene, 1, len(scene))
    for _ in range(_ROUNDS if scene.noise <= _PRECISE else 0):
        turn = scene.widest_turn()
        bundle.adjust(_ITERATIONS, free_lens=True, enough=_SMALL_GAIN)
        bundle.reweigh()
        reached(scene.views[-1].frame)
        if abs(scene.widest_turn() - turn) < _SETTLED_TURN:
            break
    return bundle
