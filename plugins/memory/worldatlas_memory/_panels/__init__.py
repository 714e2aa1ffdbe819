"""What the report shows of each metric."""
