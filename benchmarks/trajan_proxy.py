"""Time the `proxy` backend of `trajan`, and show how its score falls as frames are warped."""

import argparse
import sys
import time
from pathlib import Path

import cv2

from worldatlas_core import Context
from worldatlas_core.testing import render_clip
from worldatlas_trajan._backends.proxy import ProxyBackend
from worldatlas_trajan._preprocessors import SquareEpisode

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "tests/support"), str(ROOT / "plugins/trajan/tests/support")]

WARPS = (0, 0.0025, 0.005, 0.01, 0.02)
FRAME_RATE = 16


def cpu_seconds(clip):
    start = time.process_time()
    ProxyBackend().measure(SquareEpisode().process(iter(clip)), Context(inputs={"sample_id": ""}))
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, help="clips to warp, beside rendered ones")
    parser.add_argument("--frames", type=int, default=49, help="frames to take of each (49)")
    options = parser.parse_args()
    from trajan_clips import moving_disc, read_frames, score_clip, warp

    cv2.setNumThreads(1)
    clip = render_clip(frames=81, width=832, height=480)
    seconds = min(cpu_seconds(clip) for _ in range(3))
    print(f"81 frames of 832x480: {seconds:.2f} CPU seconds without decoding,", end=" ")
    print(f"{seconds * FRAME_RATE / len(clip):.2f}x their playing time at {FRAME_RATE} fps")

    clips = {
        "rendered street": render_clip(frames=options.frames),
        "moving disc": moving_disc(3, frame_count=options.frames),
        **{path.name: read_frames(path, options.frames) for path in options.videos},
    }
    print(f"\n{'Warp, as a share of the width':32}", *(f"{share:6.2%}" for share in WARPS))
    for name, frames in clips.items():
        print(f"{name:32}", *(f"{score_clip(warp(frames, share)).raw:6.2f}" for share in WARPS))


if __name__ == "__main__":
    main()
