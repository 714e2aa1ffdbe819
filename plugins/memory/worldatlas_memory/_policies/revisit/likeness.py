"""How alike a view and its return are, once one is laid over the other."""

from typing import Any

import attrs
import cv2
import numpy as np

from ..._evidence import Appearance, Array
from ..._images import at, grey, inside, pixel_grid, resized, smooth

# Lengths are in pixels of a thumbnail, which is 144 across its diagonal.
_SEARCH = 29
"""How far from its first place a view is looked for: a fifth of the diagonal."""
_PATCH = 12
"""The side of the flow's patches. Smaller ones would find a match in any texture."""
_STIFFNESS = 2.0
"""The flow is smoothed this much, so that it follows parallax but cannot redraw a room."""
_FINE, _COARSE = 0.7, 3.0
"""Detail lies between these two blurs."""
_SPOT = 4.0
"""The blur over which detail is compared."""
_FAINT = 8.0
"""Squared grey levels. A spot with less detail than this has less say."""
_DETAIL_RANGE = (0.4, 0.75)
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
    compared: float
    """The share of the first view that was compared."""
    seen_again: float
    """The share of its hidden part that the return shows."""
    gap: float
    """How far apart the two views are, in diagonals."""
    spots: Array
    """The likeness at each pixel of the first thumbnail. NaN where it was not compared."""


def best_shift(first: Array, second: Array, hidden: Array) -> tuple[Array, float]:
    """The shift at which the first thumbnail's hidden detail best fits the second, and how well."""
    wanted, shown = _detail(first) * hidden, _detail(second)
    agreement = cv2.matchTemplate(np.pad(shown, _SEARCH), wanted, cv2.TM_CCORR)
    _, best, _, place = cv2.minMaxLoc(agreement)
    energy = np.sum(wanted**2 + shown**2 * hidden) + _FAINT
    return np.array(place, np.float32) - _SEARCH, float(best / energy)


def compare(
    appearance: Appearance, views: tuple[int, int], hidden: Array, shift: Array
) -> Comparison:
    first, again = appearance.thumbnails[list(views)]
    places = _aligned(first, again, shift)

    detail, say = _detail_likeness(first, at(again, places))
    spots = np.interp(detail, _DETAIL_RANGE, (0, 1))
    if appearance.features is not None:
        # Features know a thing whose detail was redrawn, but a shift of half a patch upsets them.
        alike = _feature_likeness(appearance.features[list(views)], places)
        spots = np.maximum(spots, np.interp(alike, _FEATURE_RANGE, (0, 1)))
    colours = smooth(first, _COARSE) - smooth(at(again, places), _COARSE)
    spots *= np.interp(np.linalg.norm(colours, axis=-1), _COLOUR_RANGE, (1, 0))

    compared = hidden & inside(again, places)
    gap = np.median(np.linalg.norm(places - pixel_grid(first), axis=-1)) / np.hypot(*hidden.shape)
    return Comparison(
        likeness=float(np.average(spots[compared], weights=say[compared])) if compared.any() else 0,
        compared=float(compared.mean()),
        seen_again=float(compared.sum() / hidden.sum()),
        gap=float(gap),
        spots=np.where(compared, spots, np.nan),
    )


def _aligned(first: Array, again: Array, shift: Array) -> Array:
    """Where each pixel of the first view is in the return."""
    search: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchSize(_PATCH)

    def refined(places: Array) -> Array:
        for _ in range(2):
            shown = inside(again, places)
            # Where the return shows nothing, there is nothing to follow.
            laid = np.where(shown, grey(at(again, places)), grey(first))
            moved = search.calc(grey(first), laid, None)
            known = shown[..., None].astype(np.float32)
            support = smooth(known, _STIFFNESS)[..., None] + 1e-3
            places = places + smooth(moved * known, _STIFFNESS) / support
        return places

    def fit(places: Array) -> float:
        detail, say = _detail_likeness(first, at(again, places))
        return float((detail * say * inside(again, places)).sum())

    same = pixel_grid(first)
    return max([same, refined(same), refined(same + shift)], key=fit)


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
