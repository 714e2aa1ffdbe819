"""One model's mean on a metric, with its interval."""
