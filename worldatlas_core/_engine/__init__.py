"""From samples and settings to rows: plugins, settings, plans, workers and scoring."""
