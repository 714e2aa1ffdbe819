"""The benchmark's own policies. They give its numbers, defects included."""
