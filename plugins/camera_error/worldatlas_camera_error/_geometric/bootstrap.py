"""Solves a few keyframes from nothing: at the start, and after any stretch without parallax."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from .arrays import Floats, turns
from .bundle import Bundle
from .lens import Lens
from .pure_turn import fit_turn
from .resection import resect
from .scene import Scene, usual_disparity
from .tracks import FEWEST_TRACKS, View

_PARALLAX = 12.0
_LONGEST = 16
_FINALISTS = 3


def bootstrap(views: Sequence[View], lens: Lens, free_lens: bool) -> Scene:
    """Solve the first of these keyframes, at least two, up to one that shows enough parallax.

    With little parallax, a flat scene or a narrow lens, the cost has several minima. So the outer
    two keyframes are solved from several starts, and all of them from the best few of those.
    """
    views = views[: _span(views, lens)]
    ids, before, after = views[0].shared(views[-1])
    if len(ids) < FEWEST_TRACKS // 2:
        return Scene(views, lens)
    ends = [view.only(ids[:: 1 + len(ids) // 200]) for view in (views[0], views[-1])]
    pairs = []
    for rotation, centre, start in _starts(before, after, lens, free_lens):
        pair = Scene(ends, start)
        pair.rotations[1], pair.centres[1] = rotation, centre
        if centre.any():
            pair.triangulate(1)
            scale = usual_disparity(pair.disparities)
            pair.disparities /= scale
            pair.centres *= scale
        bundle = Bundle(pair, 1, 2)
        bundle.settle(rounds=3, iterations=4)
        pairs.append(bundle)
    finalists: list[Scene] = []
    ranked = _ranked(pairs)
    for cost, pair in ranked:
        if cost < 1.5 * ranked[0][0] + 5 and not any(_alike(pair, other) for other in finalists):
            finalists.append(pair)
    return _ranked([_complete(pair, views, free_lens) for pair in finalists[:_FINALISTS]])[0][1]


def _ranked(bundles: Sequence[Bundle]) -> list[tuple[float, Scene]]:
    """Rival solutions by cost. The most exact sets the tolerance, so that a compromise between
    the scene and a moving subject loses to a solution that fits one of them."""
    tolerance = 2 * min(bundle.scene.noise for bundle in bundles)
    return sorted(((b.misfit(tolerance), b.scene) for b in bundles), key=lambda entry: entry[0])


def _span(views: Sequence[View], lens: Lens) -> int:
    """How many keyframes it takes to see parallax, while half of the tracks last."""
    for index in range(2, min(len(views), _LONGEST)):
        ids, before, after = views[0].shared(views[index])
        if len(ids) < max(0.4 * len(views[0].shared(views[1])[0]), FEWEST_TRACKS):
            return index
        if np.quantile(fit_turn(before, after, lens)[1], 0.75) > _PARALLAX:
            return index + 1
    return _LONGEST


def _starts(
    before: Floats, after: Floats, lens: Lens, free_lens: bool
) -> Iterator[tuple[Floats, Floats, Lens]]:
    """Guesses at the second camera's rotation and centre, and the lens."""
    rotation, errors, fitted = fit_turn(before, after, lens)
    only_turns = np.quantile(errors, 0.75) < 1
    yield rotation, np.zeros(3), fitted if free_lens and only_turns else lens
    if np.quantile(errors, 0.9) < 1:
        return
    yield np.eye(3), np.zeros(3), lens
    first, second = lens.rays(before)[:, :2].copy(), lens.rays(after)[:, :2].copy()
    pixel = 1 / float(lens.focal[0])
    essential, agreeing = cv2.findEssentialMat(
        first, second, np.eye(3), cv2.LMEDS, 0.95, pixel, 100
    )
    motions = []
    if essential is not None and essential.shape == (3, 3):
        motions.append(cv2.recoverPose(essential, first, second, np.eye(3), mask=agreeing)[1:3])
    homography, _ = cv2.findHomography(first, second, cv2.RANSAC, 3 * pixel, maxIters=200)
    if homography is not None:
        _, *solutions = cv2.decomposeHomographyMat(homography, np.eye(3))
        motions += [(r, t) for r, t, normal in zip(*solutions, strict=True) if normal[2, 0] > 0]
    for turn, shift in motions:
        if np.isfinite(turn).all() and np.isfinite(shift).all():
            yield turn.T, -turn.T @ shift.ravel() * 0.5, lens
    # A step sideways, with the turn that keeps the scene in view, looks like its mirror image.
    for step in 0.1 * np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]]):
        yield turns(np.cross(step, [0, 0, 1])[None])[0] @ rotation, step, lens


def _alike(one: Scene, other: Scene) -> bool:
    shifts = [pair.centres[1] * usual_disparity(pair.disparities) for pair in (one, other)]
    turned = np.abs(one.rotations[1] - other.rotations[1]).max()
    return bool(turned < 0.015 and np.abs(shifts[0] - shifts[1]).max() < 0.03)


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
