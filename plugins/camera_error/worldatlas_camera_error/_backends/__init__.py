"""Backends that take their poses from elsewhere: a file, or an estimator's own checkout."""
