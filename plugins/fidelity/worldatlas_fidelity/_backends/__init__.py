"""Ways to compare a frame with the true one."""
