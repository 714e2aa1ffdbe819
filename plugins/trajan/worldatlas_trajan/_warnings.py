"""The warnings that TRAJAN's results may carry, in plain words."""

from worldatlas_core import WarningCode

UNSEEN_FRAMES = WarningCode(
    "unseen_frames",
    "TRAJAN saw only the first 150 frames.",
    "Set frames.start or frames.stride to reach the others.",
)
