"""The warnings that this plugin's results may carry, in plain words."""

from worldatlas_core import WarningCode

STATIC = WarningCode(
    "static",
    "Nearly every frame is the same as the one before it.",
    "Watch the video: it may be frozen. To give stillness no credit, use --policies strict.",
)
STILL_FRAMES = WarningCode(
    "still_frames",
    "Over a tenth of the frames repeat the one before, and the strict score gives those nothing.",
    "If each frame was saved twice, pass --set frames.stride=2.",
)
LITTLE_MOTION = WarningCode(
    "little_motion",
    "The picture moves so little that it earns only a part of the strict score.",
    "If a still camera was wanted, set the video's camera_path to `fixed`.",
)
