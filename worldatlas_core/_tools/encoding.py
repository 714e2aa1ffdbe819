"""Writes frames as a video file."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from .._contract.samples import Frame


def write_video(
    path: Path | str,
    frames: Iterable[Frame],
    fps: float = 16,
    *,
    lossless: bool = False,
    crf: int = 18,
) -> Path:
    """Write RGB frames as H.264 of quality `crf`, and return the path.

    The file plays in a browser, for which an odd last row or column is dropped. A `lossless` one
    keeps every pixel and does not.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    index_first = {"movflags": "+faststart"} if path.suffix.lower() in (".mp4", ".mov") else {}
    with av.open(f"file:{path.absolute()}", "w", options=index_first) as container:
        stream = container.add_stream(
            "libx264rgb" if lossless else "libx264",
            rate=Fraction(fps).limit_denominator(1001),
            options={"crf": "0" if lossless else str(crf), "preset": "veryfast"},
        )
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.pix_fmt = "rgb24" if lossless else "yuv420p"
        codec.thread_count = 1  # The bytes then do not depend on the machine's cores.
        for index, frame in enumerate(frames):
            if index == 0:
                height, width = (side if lossless else side // 2 * 2 for side in frame.shape[:2])
                codec.height, codec.width = height, width
            pixels = np.ascontiguousarray(frame[: codec.height, : codec.width])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode(None))
    return path
