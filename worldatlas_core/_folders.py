"""Where files that outlive a run are kept."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    """The cache's root. A plugin keeps weights and the like in a folder of its own name in it."""
    chosen = os.environ.get("WORLDATLAS_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("worldatlas")
