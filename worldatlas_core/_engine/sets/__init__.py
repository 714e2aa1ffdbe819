"""Scores of a whole set: the real videos, each run's features, and the distance between them."""
