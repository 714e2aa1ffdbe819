"""The two published checkpoints: where they are, what they hold, and how to read them."""
