"""How alike a view and its return are, once one is laid over the other."""

import attrs
import cv2
import numpy as np

from ..._evidence import Appearance, Array
from ..._images import at, flow, grey, inside, pixel_grid, resized, smooth
from .geometry import Sight, grid
from .returns import Return

# Lengths are in pixels of a thumbnail, which is 144 across its diagonal.
_POSE_ERROR = 20
"""How far the poses may misplace a view: about ten degrees."""
_STIFFNESS = 5.0
"""The flow is smoothed this much, so that it follows parallax but cannot redraw a room."""
_FINE, _COARSE = 0.7, 3.0
"""Detail lies between these two blurs."""
_SPOT = 4.0
"""The blur over which detail is compared."""
_FAINT = 8.0
"""Squared grey levels. A spot with less detail than this has less say."""
_DETAIL_RANGE = (0.35, 0.85)
"""Correlations, from what unrelated pictures reach after alignment to what the same one does."""
_FEATURE_RANGE = (0.1, 0.6)
"""The same for features, of which 0 is a patch's likeness to its rivals and 1 is identity."""
_RIVALS = 0.9
"""The quantile of a patch's likeness to all patches, which it must beat in its own place."""
_COLOUR_RANGE = (20.0, 100.0)
"""Distances in RGB, from a change of exposure to another colour."""


@attrs.frozen(eq=False)
class Comparison:
    likeness: float
    weight: float
    """The share of the first view that was compared."""
    spots: Array
    """The likeness at each pixel of the first thumbnail. NaN where it was not compared."""


def compare(appearance: Appearance, found: Return, move: Array, sight: Sight) -> Comparison:
    """`move` takes points from the first camera's axes to those of the return."""
    pair = [found.first, found.again]
    first, again = appearance.thumbnails[pair]
    height, width = first.shape[:2]
    points = sight.project(grid(sight.size, width, height).reshape(-1, 2), move[None])
    expected = (points.reshape(height, width, 2) / sight.size + 0.5) * (width, height) - 0.5
    places = _aligned(first, again, expected)

    detail, say = _detail_likeness(first, at(again, places))
    spots = np.interp(detail, _DETAIL_RANGE, (0, 1))
    if appearance.features is not None:
        # Features know a thing whose detail was redrawn, but a shift of half a patch upsets them.
        alike = _feature_likeness(appearance.features[pair], places)
        spots = np.maximum(spots, np.interp(alike, _FEATURE_RANGE, (0, 1)))
    colours = smooth(first, _COARSE) - smooth(at(again, places), _COARSE)
    spots *= np.interp(np.linalg.norm(colours, axis=-1), _COLOUR_RANGE, (1, 0))

    hidden = resized(found.hidden.astype(np.float32), width, height) > 0.5
    compared = hidden & inside(again, places)
    likeness = np.average(spots[compared], weights=say[compared]) if compared.any() else 0
    return Comparison(float(likeness), float(compared.mean()), np.where(compared, spots, np.nan))


def _aligned(first: Array, again: Array, expected: Array) -> Array:
    """Where each pixel of the first view is in the return: the poses' guess, then refined."""

    def refined(places: Array) -> Array:
        for _ in range(2):
            shown = inside(again, places)
            # Where the return shows nothing, there is nothing to follow.
            moved = flow(grey(first), np.where(shown, grey(at(again, places)), grey(first)))
            known = shown[..., None].astype(np.float32)
            support = smooth(known, _STIFFNESS)[..., None] + 1e-3
            places = places + smooth(moved * known, _STIFFNESS) / support
        return places

    def fit(places: Array) -> float:
        detail, say = _detail_likeness(first, at(again, places))
        return float((detail * say * inside(again, places)).sum())

    expected = expected.astype(np.float32)
    shifted = expected + _offset(first, at(again, expected), inside(again, expected))
    return max([expected, refined(expected), refined(shifted)], key=fit)


def _offset(first: Array, second: Array, shown: Array) -> Array:
    """The shift, no larger than an error of pose, at which the detail of two pictures agrees."""
    padded = np.pad(_detail(second) * shown, _POSE_ERROR)
    agreement = cv2.matchTemplate(padded, _detail(first), cv2.TM_CCORR)
    return np.array(cv2.minMaxLoc(agreement)[3], np.float32) - _POSE_ERROR


def _detail(image: Array) -> Array:
    return np.asarray(smooth(grey(image), _FINE) - smooth(grey(image), _COARSE))


def _detail_likeness(first: Array, second: Array) -> tuple[Array, Array]:
    """At each pixel, the contrast and structure terms of SSIM (Wang et al. 2004), and their say."""
    a, b = _detail(first), _detail(second)
    energy = smooth(a * a + b * b, _SPOT)
    likeness = (2 * smooth(a * b, _SPOT) + _FAINT) / (energy + _FAINT)
    return likeness, (energy + 0.1) / (energy + 4 * _FAINT)


def _feature_likeness(features: Array, places: Array) -> Array:
    """At each pixel, how much more its patch is like its own place than like the rest.

    Any two rooms of one style have similar features, so plain likeness would pass them.
    """
    rows, columns, channels = features.shape[1:]
    height, width = places.shape[:2]
    first, again = (_unit(view.reshape(-1, channels).astype(np.float32)) for view in features)
    centres = (resized(places, columns, rows) + 0.5) * (columns / width, rows / height) - 0.5
    centres = np.clip(centres, 0, (columns - 1, rows - 1)).reshape(-1, 1, 2)
    cells = pixel_grid(features[0]).reshape(1, -1, 2)
    bilinear = np.maximum(1 - np.abs(centres - cells), 0).prod(axis=-1)
    own = (first * _unit(bilinear @ again)).sum(axis=-1)
    rivals = np.quantile(first @ again.T, _RIVALS, axis=1)
    alike = (own - rivals) / np.maximum(1 - rivals, 1e-3)
    return resized(alike.reshape(rows, columns).astype(np.float32), width, height)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
