"""Ways to score a description."""
