"""Configuration: from a profile, a TOML file and overrides to the components that will run."""

from .assignments import FORMAT_VERSION
from .config import Config, Workers

__all__ = ["FORMAT_VERSION", "Config", "Workers"]
