"""Running a job: from samples and configured metrics to rows."""
