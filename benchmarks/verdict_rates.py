"""How often `compare` and `leaderboard` err on simulated scores, and how often they catch a drop.

A comparison has twelve independent metrics, the worst case for its error rate. Equal models draw
their scores from one distribution. The last table sets other tests of SciPy beside the t-test,
on equal means of unequal skew.
"""

import argparse
import functools

import numpy as np
from scipy import stats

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
SEEDS = {"5 seeds each": (5, 5), "5 seeds against 2": (5, 2)}
SKEWED_CHANGES = {
    "Beta(5, 1) against a constant": lambda random, shape: random.beta(5, 1, shape) - 5 / 6,
    "Beta(5, 1) against a normal": lambda random, shape: (
        random.beta(5, 1, shape) - random.normal(5 / 6, 0.05, shape)
    ),
}


def run_of(model, scores):
    """A suite stands for each metric, since either is one more test. A third axis has seeds."""
    made = {"backend": "proxy", "policy": "strict", "eligibility_status": "diagnostic"}
    rows = (
        Row(
            sample_id="-".join(map(str, video)),
            suite=str(metric),
            metrics={"trajan": wa.Result(raw=float(score), normalized=float(score), **made)},
        )
        for (metric, *video), score in np.ndenumerate(scores)
    )
    return wa.Run(model=model, rows=tuple(rows))


def verdicts(old, new):
    return [one.verdict for one in wa.compare(run_of("a", old), run_of("b", new)).differences]


def with_seeds(random, cases, seeds):
    """How well a model does on a prompt varies three times as much as its seeds do."""
    own = random.normal(0.5, 0.09, (METRICS, cases, 1))
    return (own + random.normal(0, 0.03, (METRICS, cases, seeds))).clip(0, 1)


def false_verdicts(pairs):
    found = [verdicts(*pair) for pair in pairs]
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


def rises(changes):
    """For each test, where it finds a rise, at the level that `compare` gives one metric."""
    count, higher = changes.shape[-1], (changes > 0).sum(axis=-1)
    t_test = stats.ttest_1samp(changes, 0, axis=-1, alternative="greater").pvalue
    ranks = stats.wilcoxon(changes, axis=-1, alternative="greater", method="exact").pvalue
    signs = stats.binom.sf(higher - 1, count, 0.5)
    values = {"t": t_test, "Wilcoxon": ranks, "t and sign": np.maximum(t_test, signs)}
    return {name: value < 0.025 / METRICS for name, value in values.items()}


def print_other_tests(random, counts, trials):
    rows = {f"False `better`, {name}": (draw, METRICS) for name, draw in SKEWED_CHANGES.items()}
    rows["A true change of 10 points, with a spread of 5, is found"] = (
        lambda random, shape: random.normal(0.1, 0.05, shape),
        1,
    )
    for name, (draw, metrics) in rows.items():
        found = [rises(draw(random, (trials, metrics, count))) for count in counts]
        for test in found[0]:
            shares = (f"{one[test].any(axis=1).mean():.1%}" for one in found)
            print(f"| {name}: {test} |", " | ".join(shares), "|", flush=True)


def print_head(title, counts):
    print(f"\n{title}\n\n| Cases |", " | ".join(map(str, counts)), "|")
    print("|---" * (1 + len(counts)) + "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--cases", type=int, nargs="+", default=[5, 6, 10, 30])
    arguments = parser.parse_args()
    trials, random = arguments.trials, np.random.default_rng(0)
    draws = {name: functools.partial(draw, random) for name, draw in SCORES.items()}
    counts = arguments.cases
    print_head("Comparisons of equal models with any `worse` / any `better`", counts)
    for name, draw in draws.items():
        rates = (false_verdicts(draw((trials, 2, METRICS, count))) for count in counts)
        print(f"| {name} |", " | ".join(rates), "|", flush=True)
    for name, seeds in SEEDS.items():
        rates = (
            false_verdicts([with_seeds(random, count, n) for n in seeds] for _ in range(trials))
            for count in counts
        )
        print(f"| Normal, {name} |", " | ".join(rates), "|", flush=True)
    print(f"\nThe drop is caught: {np.mean([caught(random) for _ in range(trials)]):.1%}")
    for models in (2, 3):
        share = np.mean([false_winner(draws["Skewed, Beta(5, 1)"], models) for _ in range(trials)])
        print(f"One of {models} equal models is clearly the best on some metric: {share:.1%}")
    print_head("Other tests", counts)
    print_other_tests(random, counts, trials)


if __name__ == "__main__":
    main()
