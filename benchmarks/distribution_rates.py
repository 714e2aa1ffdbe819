"""Simulate how often equal models get `worse` or `better` on a set metric, and what is detected.

Features are correlated, heavy-tailed, and share a part with the other videos of their case. The
test is that of `compare` with one metric, without the run folders around it.
"""

import argparse
from collections import Counter

import numpy as np

from worldatlas_core._engine.sets.estimates import Points, estimate
from worldatlas_distribution import Energy, Frechet

SETTINGS = {
    "like real videos": {},
    "far from them": {"shift": 0.5},
    "same prompts": {"shift": 0.2, "shared": 0.5},
    "ground truth, 4 seeds": {"shift": 0.2, "shared": 0.5, "seeds": 4, "truth": True},
    "unequal models": {"shift": 0.2, "shared": 0.5, "gap": 0.2},
}


def trial(source, distance, count, width, shift=0, shared=0, seeds=1, truth=False, gap=0):
    """The verdict, the first model's interval and its value."""
    scale = np.arange(1, width + 1) ** -0.5

    def noise(rows):
        return source.normal(size=(rows, width)) / np.sqrt(source.chisquare(8, (rows, 1)) / 8)

    def videos(content, name, offset, seeds):
        own = noise(len(content) * seeds) * (1 - shared) ** 0.5
        vectors = (np.repeat(content, seeds, axis=0) * shared**0.5 + own + offset) * scale
        return Points(vectors.astype("f4"), [f"{name}{n // seeds}" for n in range(len(vectors))])

    cases = noise(max(count // seeds, 5))
    real = videos(cases, "case", 0, 1) if truth else videos(noise(count), "real", 0, 1)
    old, new = (
        estimate(distance, videos(cases, "case", s, seeds), real) for s in (shift, shift + gap)
    )
    low, high = (new - old).interval()
    return "worse" if low > 0 else "better" if high < 0 else "", old.interval(), old.value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--width", type=int, default=24, help="Features for each video.")
    parser.add_argument("--counts", type=int, nargs="+", default=[16, 64, 256])
    arguments = parser.parse_args()
    print("Percent worse / better / of intervals that hold the mean value, for", arguments.counts)
    for distance in (Frechet(), Energy()):
        for name, setting in SETTINGS.items():
            cells = []
            for count in arguments.counts:
                source, trials = np.random.default_rng(count), arguments.trials
                found = [
                    trial(source, distance, count, arguments.width, **setting)
                    for _ in range(trials)
                ]
                said, mean = Counter(one[0] for one in found), np.mean([one[2] for one in found])
                held = sum(low <= mean <= high for _, (low, high), _ in found)
                shares = (100 * n / trials for n in (said["worse"], said["better"], held))
                cells.append(" / ".join(f"{share:5.1f}" for share in shares))
            print(f"{distance.name:8}{name:23}", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
