"""Run WorldAtlas metrics on a Ray cluster."""

worldatlas_hook_version = 1
