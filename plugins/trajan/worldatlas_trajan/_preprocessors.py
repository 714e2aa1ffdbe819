"""The frames that the official backends see."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from worldatlas_core import Frame, Preprocessor

from ._protocol import EPISODE_LENGTH, METRIC, SIZE


class SquareEpisode(Preprocessor):
    """The first 150 frames, resized to 256 x 256 whatever their aspect ratio."""

    name = "square_256"
    metric = METRIC

    def process(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        import cv2

        for frame in islice(frames, EPISODE_LENGTH):
            resized = cv2.resize(frame, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
            yield np.asarray(resized, np.uint8)
