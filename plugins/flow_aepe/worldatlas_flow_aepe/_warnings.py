"""The warnings that this plugin's results may carry, in plain words."""

from worldatlas_core import WarningCode

STATIC = WarningCode(
    "static",
    "Nearly every frame is the same as the one before it.",
    "Watch the video: it may be frozen. To give stillness no credit, use --policies strict.",
)
