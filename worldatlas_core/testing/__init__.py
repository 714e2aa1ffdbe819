"""For plugin authors: small rendered clips, and a check of what the core expects of a metric."""

from .._tools.encoding import write_video
from .._tools.rendered_clips import render_clip
from ._contract_check import check_metric

__all__ = ["check_metric", "render_clip", "write_video"]
