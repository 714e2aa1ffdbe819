"""Opens runs, and keeps each video's score by suite and metric."""
