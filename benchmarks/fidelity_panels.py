"""PSNR of real predictions that lie to the right of their truth, and how often a stride is caught.

    python benchmarks/fidelity_panels.py GIF...

The files are those under `static/gifs` on the branch `gh-pages` of thuml/iVideoGPT.
"""

import logging
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import worldatlas_core as wa
from worldatlas_core._io.video import decode

GIVEN = 2


def psnr(sample, **frames):
    settings = {"frames": frames, "run.cache": False}
    return wa.score(sample, metrics="psnr", settings=settings).rows[0].metrics["psnr"]


def main():
    logging.disable(logging.WARNING)
    gaps, outcomes = [], defaultdict(Counter)
    for path in map(Path, sys.argv[1:]):
        truth, clip = np.split(np.array(list(decode(path))), 2, axis=2)
        height, width = clip.shape[1:3]
        panels = {"gt_crop": (0, 0, width, height), "crop": (width, 0, width, height)}
        errors = np.square(clip - truth.astype(float))[GIVEN:].mean(axis=(1, 2, 3))
        wanted = np.mean(10 * np.log10(255**2 / errors))
        gaps.append(abs(psnr(path, start=GIVEN, **panels).raw - wanted))
        parts = {"every 2nd": clip[::2], "every 4th": clip[::4], "first 4": clip[:4]}
        for name, part in (parts | {"first 6": clip[:6]}).items():
            error = psnr(wa.Sample("a", frames=part, fields={"gt_video": truth})).error
            outcomes[name][re.search(r"frames\.\w+=\d+", error)[0] if error else "scored"] += 1
    print(f"{len(gaps)} files as their own truth: at most {max(gaps):.0e} dB from NumPy's")
    for name, found in outcomes.items():
        print(f"{name} frames: {dict(found)}")


if __name__ == "__main__":
    main()
