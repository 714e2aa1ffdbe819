"""Ways to describe how a video looks."""
