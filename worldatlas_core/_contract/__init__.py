"""All that a plugin implements or receives: hooks, stages, records and errors."""
