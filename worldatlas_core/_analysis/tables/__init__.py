"""Results in words and figures, as `Table` records."""
