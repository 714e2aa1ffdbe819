"""What honouring times and bars costs, and whether memory grows with a video's length.

    python benchmarks/reading.py VIDEO...

Prints the reader's CPU time as a multiple of that of decoding alone, and the peak memory of a
process that reads a long video and of one that reads a tenth of it.
"""

import itertools
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from worldatlas_core._contract.samples import FrameWindow
from worldatlas_core._io.video import WindowedVideo, decode
from worldatlas_core.testing import write_video


def read(path):
    return WindowedVideo(lambda: decode(path), FrameWindow(), lambda _: None)


def ratio(paths):
    seconds = {decode: 0.0, read: 0.0}
    for _, path, reader in itertools.product(range(2), paths, seconds):
        start = time.process_time()
        sum(1 for _ in reader(path))
        seconds[reader] += time.process_time() - start
    return seconds[read] / seconds[decode]


def peak_mb(path):
    sum(1 for _ in read(path))
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def main():
    cv2.setNumThreads(1)
    paths = [*map(Path, sys.argv[1:])]
    print(f"{len(paths)} videos: {ratio(paths):.2f} times the decoding")
    clip = np.array([cv2.resize(one, (320, 180)) for one in itertools.islice(decode(paths[0]), 50)])
    padded = np.pad(clip, ((0, 0), (60, 60), (0, 0), (0, 0)))
    with tempfile.TemporaryDirectory() as folder:
        mp4, npy = Path(folder, "a.mp4"), Path(folder, "a.npy")
        print(f"with bars: {ratio([write_video(mp4, padded)]):.2f} times the decoding")
        for count in (100, 1000):
            write_video(mp4, itertools.islice(itertools.cycle(padded), count))
            np.save(npy, np.resize(clip, (count, *clip.shape[1:])))
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                peaks = pool.map(peak_mb, [mp4, npy], chunksize=1)
            print(f"{count} frames: {peaks[0]} MB for an MP4 with bars, {peaks[1]} MB for an array")


if __name__ == "__main__":
    main()
