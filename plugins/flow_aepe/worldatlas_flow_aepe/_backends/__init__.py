"""Backends, which turn frames into evidence."""
