"""How often `compare` and `leaderboard` err on simulated scores, and how often they catch a drop.

A comparison has twelve independent metrics, the worst case for its error rate. Equal models draw
their scores from one distribution.
"""

import argparse
import functools

import numpy as np

import worldatlas_core as wa
from worldatlas_core._contract.results import Row

METRICS = 12
SCORES = {
    "Normal": lambda random, shape: random.normal(0.5, 0.1, shape).clip(0, 1),
    "Skewed, Beta(5, 1)": lambda random, shape: random.beta(5, 1, shape),
    "Very skewed, Beta(0.3, 3)": lambda random, shape: random.beta(0.3, 3, shape),
    "Uniform": lambda random, shape: random.random(shape),
    "0 or 100": lambda random, shape: random.integers(0, 2, shape).astype(float),
}


def run_of(model, scores):
    """A suite stands for each metric, since either is one more test."""
    made = {"backend": "proxy", "policy": "strict", "eligibility_status": "diagnostic"}
    rows = (
        Row(
            sample_id=str(video),
            suite=str(metric),
            metrics={"trajan": wa.Result(raw=float(score), normalized=float(score), **made)},
        )
        for (metric, video), score in np.ndenumerate(scores)
    )
    return wa.Run(model=model, rows=tuple(rows))


def verdicts(old, new):
    return [one.verdict for one in wa.compare(run_of("a", old), run_of("b", new)).differences]


def false_verdicts(draw, videos, trials):
    found = [verdicts(*draw((2, METRICS, videos))) for _ in range(trials)]
    return " / ".join(f"{np.mean([w in one for one in found]):.1%}" for w in ("worse", "better"))


def caught(random):
    """Whether a drop of 10 points on one metric, with a spread of 5, shows on ten videos."""
    old = random.uniform(0.4, 0.7, (METRICS, 10))
    new = old + random.normal(0, 0.05, old.shape)
    new[0] -= 0.1
    return verdicts(old, new)[0] == "worse"


def false_winner(draw, models):
    runs = [run_of(chr(ord("a") + n), draw((METRICS, 5))) for n in range(models)]
    return any(cell.clearly_best for cell in wa.leaderboard(runs).cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--videos", type=int, nargs="+", default=[5, 6, 10, 30])
    arguments = parser.parse_args()
    trials, random = arguments.trials, np.random.default_rng(0)
    draws = {name: functools.partial(draw, random) for name, draw in SCORES.items()}
    print("Comparisons of equal models with any `worse` / any `better`\n")
    print("| Videos |", " | ".join(map(str, arguments.videos)), "|")
    print("|---" * (1 + len(arguments.videos)) + "|")
    for name, draw in draws.items():
        rates = (false_verdicts(draw, videos, trials) for videos in arguments.videos)
        print(f"| {name} |", " | ".join(rates), "|", flush=True)
    print(f"\nThe drop is caught: {np.mean([caught(random) for _ in range(trials)]):.1%}")
    for models in (2, 3):
        share = np.mean([false_winner(draws["Skewed, Beta(5, 1)"], models) for _ in range(trials)])
        print(f"One of {models} equal models is clearly the best on some metric: {share:.1%}")


if __name__ == "__main__":
    main()
