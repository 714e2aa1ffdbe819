"""Commands built on the layers below: the report, plots, the audit, doctor and merge."""
