"""The warnings that TRAJAN's results may carry, in plain words."""

from worldatlas_core import WarningCode

STATIC = WarningCode(
    "static",
    "Almost no tracked point moves, and points that stand still are easy to reconstruct.",
    "Watch the video. To give stillness no credit, use --policies strict.",
)
UNSEEN_FRAMES = WarningCode(
    "unseen_frames",
    "TRAJAN saw only the first 150 frames.",
    "Set frames.start or frames.stride to reach the others.",
)
