"""TRAJAN motion plausibility for WorldAtlas metrics."""

worldatlas_hook_version = 1
