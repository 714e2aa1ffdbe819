"""Run folders: reading them, writing them as a job goes, and merging shards."""
