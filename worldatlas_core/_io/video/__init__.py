"""Decoding. Importing this loads PyAV and OpenCV."""

from .decoding import Decoding, decode
from .window import WindowedVideo

__all__ = ["Decoding", "WindowedVideo", "decode"]
