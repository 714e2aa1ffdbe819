"""A `Table` as CSV, Markdown or LaTeX, in each of which users' text stays text."""
