"""Policies, which turn evidence into a raw measurement."""
