"""FVD and other scores of a whole set of videos."""

worldatlas_hook_version = 1
