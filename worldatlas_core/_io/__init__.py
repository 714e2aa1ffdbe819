"""What is read and written: inputs, video, run folders, the cache and downloads."""
