"""How often frames that are out of step or stride are caught, and a model that lags is refused.

    python benchmarks/fidelity_offsets.py VIDEO...

Each video is the truth. A simulated model plays it at its own speed, blurred more with every
frame, with shifted colours, and compressed.
"""

import itertools
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from worldatlas_core import SampleError
from worldatlas_core._contract.samples import FrameWindow
from worldatlas_core._engine.stages.offset import check_in_step, check_stride, thumbnail
from worldatlas_core._engine.stages.schedule import Clock, Schedule
from worldatlas_core._io.video import decode
from worldatlas_core.testing import write_video

FRAMES = 14
SPEEDS = (0, 0.5, 0.8, 1, 1.25, 2)


def generated(truth, given, speed, delay=0):
    """The conditioning frames, then what a model makes of the frames that follow."""
    frames = list(truth[:given])
    for number in range(1, FRAMES):
        time = min(given - 1 + speed * max(0, number - delay), len(truth) - 2)
        share = time % 1
        frame = cv2.addWeighted(truth[int(time)], 1 - share, truth[int(time) + 1], share, 0)
        frame = cv2.GaussianBlur(frame, (0, 0), 0.6 + 0.1 * number)
        frames.append(cv2.convertScaleAbs(frame, alpha=0.95, beta=8))
    with tempfile.TemporaryDirectory() as folder:
        return list(decode(write_video(Path(folder, "clip.mp4"), frames, crf=23)))


def outcome(clip, truth, window, offset):
    schedule = Schedule.of(window, 1, Clock(None), Clock(None))
    try:
        check_in_step(iter(clip), iter(truth), window, schedule)
        counts = len(clip) - window.start, len(truth)
        check_stride(iter(clip), iter(truth), window, schedule, *counts)
    except SampleError as error:
        if stride := re.search(r"gt_stride=(\d+)", str(error)):
            return f"refused, stride {stride[1]}"
        ours, theirs = map(int, re.findall(r"frame (\d+) of", str(error)))
        return "refused, right offset" if theirs - ours == offset else "refused, other offset"
    return "scored"


def trials(frames):
    truth = [*map(thumbnail, frames)]
    for stride in (2, 4):
        clip = [*map(thumbnail, generated(frames, 1, stride))][: len(truth) // stride - 1]
        yield f"one frame in {stride}", outcome(clip, truth, FrameWindow(), 0)
    for given, (speed, delay) in itertools.product((1, 4, 9), [*((s, 0) for s in SPEEDS), (1, 3)]):
        clip = [*map(thumbnail, generated(frames, given, speed, delay))]
        made, future = clip[given:], truth[given:]
        step = "in step, twice as fast" if speed == 2 else "in step"
        yield step, outcome(clip, truth, FrameWindow(), 0)
        yield step, outcome(clip, truth, FrameWindow(given), 0)
        yield step, outcome(made, future, FrameWindow(), 0)
        yield step, outcome(made, truth, FrameWindow(gt_start=given), given)
        yield step, outcome(clip, future, FrameWindow(given, gt_start=0), -given)
        kind = f"{given} out, " + ("right speed" if (speed, delay) == (1, 0) else "other speeds")
        yield kind, outcome(made, truth, FrameWindow(), given)
        yield kind, outcome(clip, future, FrameWindow(), -given)


def main():
    counts, used = {}, 0
    for path in map(Path, sys.argv[1:]):
        frames = list(itertools.islice(decode(path), 40))
        if len(frames) >= 24:
            used += 1
            size = (320, 2 * round(160 * frames[0].shape[0] / frames[0].shape[1]))
            truth = np.array([cv2.resize(f, size, interpolation=cv2.INTER_AREA) for f in frames])
            for kind, found in trials(truth):
                counts.setdefault(kind, Counter())[found] += 1
    print(f"{used} videos")
    for kind, found in sorted(counts.items()):
        print(f"{kind}: {dict(sorted(found.items()))}")


if __name__ == "__main__":
    main()
