"""Frames at the working size, their corners, and matches between frames that are far apart.

Corners are those of Shi and Tomasi (1994), "Good features to track". Matches are those of Lowe
(2004), "Distinctive image features from scale-invariant keypoints".
"""

import math
from functools import cached_property

import cv2
import numpy as np

from worldatlas_core import Frame

from .arrays import Floats, Image, lengths
from .patches import RADIUS

# Frames are brought into this range of areas, so that a threshold in pixels suits every video.
_AREAS = (130_000, 250_000)
_LINEAR_SHRINK = 1.5  # The factor up to which linear interpolation hardly aliases.
_BLUR = 0.8  # Pixels. Enough to make the slopes of a patch smooth.
_SURROUNDINGS = 30  # Pixels over which brightness and contrast are evened out,
_STRIDE = 6  # from one sample in so many.
_GAIN = 56  # Grey levels for detail of the usual contrast, which leaves room for twice that.
_CONTRAST_FLOOR = 12.0  # Grey levels. It keeps noise in flat areas from being raised to texture.
_WEAKEST_CORNER = 2.0  # A mean squared slope, in levels a pixel.
_ROUNDNESS = 0.06  # The least ratio of a corner's two strengths. Tracks slide along an edge.
_SPACING = 0.6  # Of that of a regular grid.
_CANDIDATES, _LEAST_QUALITY = 1000, 1e-4  # Corners at most, and their least share of the strongest.
_DESCRIPTORS, _LEAST_CONTRAST = 800, 0.02  # For SIFT. Half its usual contrast suits soft video.
_LOWES_RATIO = 0.8  # A match must be this much nearer than the next.
_STAYS_PUT = 2.0  # Pixels.
_FEWEST_PAIRS, _DRAWS = 6, 500  # For a homography, which four pairs fix, by RANSAC.
_AREA_CHANGE = 10  # The factor by which one step of a camera may change an area.


def working_size(width: int, height: int) -> tuple[int, int]:
    """The width and height at which a video is tracked."""
    scale = math.sqrt(np.clip(width * height, *_AREAS) / (width * height))
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _resized(grey: Image, size: tuple[int, int]) -> Image:
    shrink = grey.shape[1] / size[0]
    if shrink <= 1:
        return cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC)
    # Averaging over areas is fast only for whole factors.
    factor = math.ceil(shrink / _LINEAR_SHRINK)
    larger = cv2.resize(grey, (factor * size[0], factor * size[1]))
    return cv2.resize(larger, size, interpolation=cv2.INTER_AREA)


def _coarse(samples: Image) -> Image:
    return cv2.GaussianBlur(np.ascontiguousarray(samples), (0, 0), _SURROUNDINGS / _STRIDE)


class Picture:
    """One frame in grey, at the working size."""

    def __init__(self, frame: Frame) -> None:
        self.size = working_size(frame.shape[1], frame.shape[0])
        grey = _resized(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), self.size)
        # Fresh memory costs more than the arithmetic, so one spare image is used throughout.
        spare = grey.astype(np.float32)
        self.smooth: Image = cv2.GaussianBlur(spare, (5, 5), _BLUR)
        """In float32, for aligning patches."""
        detail = cv2.resize(_coarse(self.smooth[::_STRIDE, ::_STRIDE]), self.size)
        np.subtract(self.smooth, detail, out=detail)
        contrast = _coarse(np.abs(detail[::_STRIDE, ::_STRIDE])) + _CONTRAST_FLOOR
        cv2.divide(detail, cv2.resize(contrast, self.size, spare), detail, _GAIN)
        self.levelled: Image = cv2.add(detail, (128.0,), dtype=cv2.CV_8U)
        """In uint8, with the same brightness and contrast everywhere, whatever the exposure."""

    def shades(self, points: Floats) -> Floats:
        """The grey levels at N x 2 points."""
        if not len(points):
            return points[:, 0]
        across, down = points.T[:, None].astype(np.float32, order="C")
        return np.asarray(cv2.remap(self.smooth, across, down, cv2.INTER_LINEAR)[0], float)

    def corners(self, taken: Floats, total: int) -> Floats:
        """Corners away from those `taken`, to make up at most `total`, spread over the frame."""
        spacing = _SPACING * math.sqrt(self.size[0] * self.size[1] / total)
        found = self._corners(taken, total, round(spacing))
        if len(taken) + len(found) < total // 2:  # Make the most of what texture there is.
            closer = self._corners(np.r_[taken, found], total // 2, round(spacing / 2))
            found = np.r_[found, closer]
        return found

    def _corners(self, taken: Floats, total: int, spacing: int) -> Floats:
        free = np.zeros_like(self.levelled)
        free[RADIUS + 1 : -RADIUS - 1, RADIUS + 1 : -RADIUS - 1] = 1
        for centre in taken.round().astype(int).tolist():
            cv2.circle(free, centre, spacing, (0,), -1)
        found = cv2.goodFeaturesToTrack(
            self.levelled, _CANDIDATES, _LEAST_QUALITY, spacing, None, free, 5
        )
        points = np.array([] if found is None else found, np.float32).reshape(-1, 2)
        weaker, stronger = np.linalg.eigvalsh(self._structure(points).astype(float)).T
        sound = weaker > np.maximum(_ROUNDNESS * stronger, _WEAKEST_CORNER)
        return points[np.flatnonzero(sound)[: max(total - len(taken), 0)]]

    def _structure(self, points: Floats) -> Floats:
        """The structure tensor around each point, at whole pixels."""
        steps = np.arange(-3, 4)
        x, y = points.astype(int).T[:, :, None, None]
        around = self.levelled[y + steps[:, None], x + steps].astype(np.float32)
        across = around[:, 1:-1, 2:] - around[:, 1:-1, :-2]
        down = around[:, 2:, 1:-1] - around[:, :-2, 1:-1]
        slopes = np.stack([across, down], axis=1).reshape(-1, 2, 25) / 2
        tensors: Floats = slopes @ slopes.swapaxes(-1, -2) / 25
        return tensors

    @cached_property
    def _features(self) -> tuple[Floats, Image]:
        # SIFT begins by doubling the image, so halving it first loses little.
        sift = cv2.SIFT.create(_DESCRIPTORS, contrastThreshold=_LEAST_CONTRAST)
        keypoints, descriptors = sift.detectAndCompute(cv2.pyrDown(self.levelled), None)
        return 2 * np.array([keypoint.pt for keypoint in keypoints], np.float32), descriptors

    def matches(self, other: "Picture") -> tuple[Floats, Floats]:
        """Points here and in `other` whose descriptors match, leaving out those that stay put."""
        (here, ours), (there, theirs) = self._features, other._features
        if min(len(here), len(there)) < 2:
            return np.empty((0, 2), np.float32), np.empty((0, 2), np.float32)
        pairs = [
            (best.queryIdx, best.trainIdx)
            for best, second in cv2.BFMatcher().knnMatch(ours, theirs, k=2)
            if best.distance < _LOWES_RATIO * second.distance
        ]
        first, second = np.array(pairs, int).reshape(-1, 2).T
        moved = lengths(here[first] - there[second]) > _STAYS_PUT
        return here[first[moved]], there[second[moved]]


def fit_homography(before: Floats, after: Floats, tolerance: float) -> Floats | None:
    """The homography that most pairs agree with, unless it is one that no camera step gives."""
    if len(before) < _FEWEST_PAIRS:
        return None
    # OpenCV's RANSAC seeds a generator of its own on each call, so this is repeatable.
    homography, agreeing = cv2.findHomography(before, after, cv2.RANSAC, tolerance, maxIters=_DRAWS)
    if homography is None:
        return None
    before = before[agreeing.ravel() > 0]
    with np.errstate(all="ignore"):
        areas = np.linalg.det(homography) / (before @ homography[2, :2] + homography[2, 2]) ** 3
    plausible = np.all((areas > 1 / _AREA_CHANGE) & (areas < _AREA_CHANGE))
    return homography.astype(float) if plausible else None


def transfer(homography: Floats, points: Floats) -> Floats:
    """Where a homography takes N x 2 points."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    result: Floats = (mapped[:, :2] / mapped[:, 2:]).astype(np.float32)
    return result
