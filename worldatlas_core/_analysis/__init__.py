"""What finished runs say: leaderboards, comparisons and calibrated ranges."""
