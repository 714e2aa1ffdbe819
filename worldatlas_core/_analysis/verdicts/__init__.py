"""Models against one another: ranks, paired comparisons and calibration."""
