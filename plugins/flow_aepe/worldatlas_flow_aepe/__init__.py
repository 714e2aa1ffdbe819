"""Optical flow round-trip error (AEPE) for WorldAtlas metrics."""

worldatlas_hook_version = 1
