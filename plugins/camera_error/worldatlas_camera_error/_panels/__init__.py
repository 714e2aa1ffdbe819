"""Panels, which draw a result in the report."""
