"""Checks by geometry that a video starts from a given image."""

import cv2
import numpy as np

from ..._contract.samples import Frame

METHOD = "SIFT (2200 features), ratio test at 0.72, RANSAC homography at 5 px"
LEAST_INLIERS = 40

_FEATURES = 2200
_RATIO = 0.72
_TOLERANCE = 5.0


def inliers(image: Frame, frame: Frame) -> int:
    """How many feature matches between the two agree on one homography."""
    sift = cv2.SIFT.create(_FEATURES)
    (points, features), (frame_points, frame_features) = (
        sift.detectAndCompute(cv2.cvtColor(one, cv2.COLOR_RGB2GRAY), None) for one in (image, frame)
    )
    if min(len(points), len(frame_points)) < 4:
        return 0
    neighbours = cv2.BFMatcher().knnMatch(features, frame_features, k=2)
    matches = [best for best, second in neighbours if best.distance < _RATIO * second.distance]
    if len(matches) < 4:
        return 0
    origins = np.array([points[match.queryIdx].pt for match in matches], np.float32)
    targets = np.array([frame_points[match.trainIdx].pt for match in matches], np.float32)
    _, agree = cv2.findHomography(origins, targets, cv2.RANSAC, _TOLERANCE)
    return 0 if agree is None else int(np.count_nonzero(agree))
