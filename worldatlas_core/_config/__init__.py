"""Configuration: from a profile, a TOML file and overrides to the components that will run."""

from .config import Config, FrameWindow, Pipeline
from .sources import FORMAT_VERSION, PROFILES, parse_assignments

__all__ = ["FORMAT_VERSION", "PROFILES", "Config", "FrameWindow", "Pipeline", "parse_assignments"]
