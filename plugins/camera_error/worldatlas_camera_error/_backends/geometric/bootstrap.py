"""Solves a few keyframes from nothing: at the start, and after any stretch without parallax."""

from collections.abc import Sequence

import attrs
import numpy as np

from .arrays import Floats, Indices, lengths
from .bundle import TOLERANCE, Bundle
from .guesses import essential, first_guesses, sidestep
from .lens import Lens
from .pure_turn import fit_turn
from .resection import resect
from .scene import Scene, usual_disparity
from .tracks import FEWEST_TRACKS, View

_PARALLAX = 16  # Pixels that a turn must leave unexplained before a span of keyframes is solved,
_MANY, _FEW = 0.75, 0.9  # at the first quantile of tracks, or under a sky at the second,
_SKY = 0.2  # where the first has under this share of the second's parallax.
_LONGEST = 16  # Keyframes in a span,
_LASTING = (0.35, 5 * FEWEST_TRACKS)  # while this share and this number of tracks last.
_PAIR_TRACKS = 200  # About as many as a guess is tried on.
_FINALISTS = 3
_CONTENDER, _MARGIN = 1.5, 5  # A finalist's cost: times the best, plus sightings that miss.
_GROUND_BONUS = 0.07  # Of the cost. It settles near ties: the bottom of a picture is often nearest.
_ORBIT = (np.radians(1), 0.005)  # The least turn, and step aside in usual depths, to be mirrored,
_LONGER_LENS = 1.8  # and how many times as long the mirrored solution's lens begins.
_SAME_TURN, _SAME_STEP = 0.015, 0.03  # Radians and usual depths within which two solutions are one.


def bootstrap(views: Sequence[View], lens: Lens, free_lens: bool) -> Scene:
    """Solve the first of these keyframes, at least two, up to one that shows enough parallax.

    With little parallax, a flat scene or a narrow lens, the cost has several minima. So the outer
    two views are solved from several starts, and then all from the best few of those.
    """
    views = views[: _span(views, lens)]
    ids, before, after = views[0].shared(views[-1])
    if len(ids) < FEWEST_TRACKS // 2:
        return Scene(views, lens)
    ranked = by_cost(
        [_pair(views, ids, *start) for start in first_guesses(before, after, lens, free_lens)]
    )
    finalists: list[Scene] = []
    for cost, pair in ranked:
        contends = cost < _CONTENDER * ranked[0][0] + _MARGIN
        if contends and not any(_alike(pair, other) for other in finalists):
            finalists.append(pair)
    del finalists[_FINALISTS:]
    if free_lens and not lens.given:
        finalists += _mirrored(finalists[0], views)
    return by_cost([_complete(pair, views, free_lens) for pair in finalists])[0][1]


def _mirrored(pair: Scene, views: Sequence[View]) -> list[Scene]:
    """A solution, if there is one, that steps the other way and has a longer lens.

    Through too short a lens, an orbit is best explained with near and far swapped. See
    Oliensis (2000), "A new structure-from-motion ambiguity".
    """
    aside = pair.centres[1] * [1, 1, 0]
    least_turn, least_step = _ORBIT
    if np.abs(pair.rotations[1] - np.eye(3)).max() < least_turn or lengths(aside) < least_step:
        return []
    ids, before, after = views[0].shared(views[-1])
    longer = pair.lens.zoomed(_LONGER_LENS)
    turn = fit_turn(before, after, attrs.evolve(longer, given=True))[0]
    starts = [*essential(before, after, longer), sidestep(turn, -aside)]
    ranked = by_cost([_pair(views, ids, *start, longer) for start in starts])
    return [other for _, other in ranked if other.centres[1] @ aside < 0][:1]


def _pair(
    views: Sequence[View], ids: Indices, rotation: Floats, centre: Floats, lens: Lens
) -> Bundle:
    """Solve the first and last view from a guess at the last one's pose."""
    some = ids[:: 1 + len(ids) // _PAIR_TRACKS]
    pair = Scene([view.only(some) for view in (views[0], views[-1])], lens)
    pair.rotations[1], pair.centres[1] = rotation, centre
    if centre.any():
        pair.triangulate(1)
        scale = usual_disparity(pair.disparities)
        pair.disparities /= scale
        pair.centres *= scale
    bundle = Bundle(pair, 1, 2)
    bundle.settle(rounds=3, iterations=4)
    return bundle


def by_cost(bundles: Sequence[Bundle]) -> list[tuple[float, Scene]]:
    """Rival solutions by cost. The most exact sets the tolerance, so that a compromise between
    the scene and a moving subject loses to a solution that fits one of them."""
    tolerance = TOLERANCE * min(bundle.scene.noise for bundle in bundles)
    return sorted(
        (
            (b.misfit(tolerance) * (1 - _GROUND_BONUS * b.scene.nearer_below()), b.scene)
            for b in bundles
        ),
        key=lambda entry: entry[0],
    )


def _span(views: Sequence[View], lens: Lens) -> int:
    """How many keyframes it takes to see parallax, while enough tracks last."""
    share, count = _LASTING
    for index in range(2, min(len(views), _LONGEST)):
        ids, before, after = views[0].shared(views[index])
        if len(ids) < max(share * len(views[0].shared(views[1])[0]), count):
            return index
        # Under a wide sky only a few tracks show any, and they are the first to end.
        many, few = np.quantile(fit_turn(before, after, lens)[1], [_MANY, _FEW])
        if many > _PARALLAX or (few > _PARALLAX and many < _SKY * few):
            return index + 1
    return min(len(views), _LONGEST)


def _alike(one: Scene, other: Scene) -> bool:
    shifts = [scene.centres[-1] * usual_disparity(scene.disparities) for scene in (one, other)]
    turned = np.abs(one.rotations[-1] - other.rotations[-1]).max()
    return bool(turned < _SAME_TURN and np.abs(shifts[0] - shifts[1]).max() < _SAME_STEP)


def _complete(pair: Scene, views: Sequence[View], free_lens: bool) -> Bundle:
    """Place the keyframes between a solved pair, and adjust them all."""
    scene = Scene(views, pair.lens)
    last = len(scene) - 1
    scene.rotations[last], scene.centres[last] = pair.rotations[1], pair.centres[1]
    scene.triangulate(last)
    for keyframe in range(1, last):
        scene.rotations[keyframe], scene.centres[keyframe] = resect(
            pair,
            *pair.seen_in(views[keyframe], 1),
            scene.rotations[keyframe - 1],
            scene.centres[keyframe - 1],
        )
    for keyframe in range(1, last + 1):
        scene.triangulate(keyframe)
    bundle = Bundle(scene, 1, last + 1)
    bundle.settle(rounds=2, iterations=4, free_lens=free_lens)
    return bundle
