"""How far the default scores of videos move when the videos change in ways that should not matter.

Prints the largest change of each score over the videos, and the video that has it. Another size or
frame rate should change a score by 3 points at most, and doing less should gain 5 at most. For the
stills, it prints the score itself, which should be 20 at most.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

import worldatlas_core as wa

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/support"))

METRICS = ("optical_flow_aepe", "flicker", "trajan", "drift")


def scores(frames, fps: float, folder: Path) -> np.ndarray:
    """The frames are stored without loss, since only a file has a frame rate."""
    with av.open(str(path := folder / "clip.avi"), "w") as container:
        stream = container.add_stream("rawvideo", Fraction(fps).limit_denominator(1001))
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = frames[0].shape[:2], "bgr24"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
    (row,) = wa.score(path, metrics=METRICS, settings={"run.cache": False}).rows
    return np.array([100 * row.metrics[name].normalized for name in METRICS])


def changes(clip: np.ndarray, fps: float, folder: Path):
    from lesser_clips import LESS, STILL

    whole = scores(clip, fps, folder)
    for name, factor in {"half the size": 0.5, "twice the size": 2}.items():
        method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
        resized = [cv2.resize(frame, None, None, factor, factor, method) for frame in clip]
        yield name, abs(scores(resized, fps, folder) - whole)
    yield "15 against 30 fps", abs(scores(clip[::2], 15, folder) - scores(clip, 30, folder))
    for name in ("doubled", "blurred", "half frozen"):
        yield f"{name}: gain", scores(LESS[name](clip), fps, folder) - whole
    for name, change in STILL.items():
        yield f"still, {name}", scores(change(clip[:24]), fps, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--frames", type=int, default=49, help="frames to take of each (49)")
    options = parser.parse_args()
    from lesser_clips import read_frames

    found = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for path in options.videos:
            with av.open(str(path)) as container:
                fps = float(container.streams.video[0].average_rate)
            for name, values in changes(read_frames(path, options.frames), fps, Path(folder)):
                found[name].append(values)
    print("| Change |", " | ".join(METRICS), "|\n" + "|---" * (1 + len(METRICS)) + "|")
    for name, values in found.items():
        cells = (
            f"{one.max():.1f} {options.videos[one.argmax()].stem}" for one in np.transpose(values)
        )
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
