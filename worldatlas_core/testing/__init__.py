"""For plugin authors: small rendered clips, and a check of what the core expects of a metric."""

from .._video import write_video
from ._clips import render_clip
from ._contract import check_metric

__all__ = ["check_metric", "render_clip", "write_video"]
