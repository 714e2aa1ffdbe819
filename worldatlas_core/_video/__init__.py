"""Decoding and encoding. Importing this loads PyAV and OpenCV."""

from .decoding import Decoding, decode
from .encoding import write_video
from .window import WindowedVideo

__all__ = ["Decoding", "WindowedVideo", "decode", "write_video"]
