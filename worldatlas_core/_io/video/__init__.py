"""Decoding. Importing this loads PyAV and OpenCV."""

from .decoding import Decoding, decode
from .timing import shown
from .window import WindowedVideo, cropped, inside

__all__ = ["Decoding", "WindowedVideo", "cropped", "decode", "inside", "shown"]
