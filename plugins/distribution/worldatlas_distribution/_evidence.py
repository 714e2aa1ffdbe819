"""The metrics' names. The evidence of each is the core's `Features`."""

FVD, VIDEO_MMD = "fvd", "video_mmd"
