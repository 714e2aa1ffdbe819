"""How the default scores judge clips whose quality is known.

INDEX is a JSON Lines file of cases, each with an `id` and a `kind`. CLIPS is a folder:

- a `pair` is good/ID.mp4 and bad/ID.mp4, and the bad one has the case's `fault`
- a `clean` clip is clean/ID.mp4, and should get at least 0.6 on every default score
- a `loop` is loop/ID.mp4. It returns to its first view, and should get at least 0.8 on `revisit`

A pair is reversed if some score is more than 0.15 higher for the bad clip. It is right if it is not
reversed, and some score is at least 0.1 higher for the good one.

more_pairs.jsonl is such an index. Each of its clips is a file in a public repository, with a crop
(x, y, width, height) and a range of frames. The order is model-labelled.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import worldatlas_core as wa

REVERSED, RIGHT, CLEAN, LOOP = 0.15, 0.1, 0.6, 0.8
JUDGED_BY = {"wrong_camera": "camera_error", "forgets": "revisit", "loop": "revisit"}


def scores(case: dict, path: Path) -> dict[str, float | None]:
    """The scores that judge this case. One that failed is None."""
    metric = JUDGED_BY.get(case.get("fault", case["kind"]))
    sample = wa.Sample(
        case["id"],
        path,
        suite="memory_loop" if metric == "revisit" else "custom",
        fields={"camera_path": case.get("camera_path")},
    )
    (row,) = wa.score(sample, metrics=metric).rows
    return {
        name: result.normalized
        for name, result in row.metrics.items()
        if result.normalized is not None or result.eligibility_status == "failed"
    }


def verdict(kind: str, sides: list[dict[str, float | None]]) -> str:
    if not all(sides) or any(None in side.values() for side in sides):
        return "NO SCORE"
    if kind != "pair":
        return "right" if min(sides[0].values()) >= (LOOP if kind == "loop" else CLEAN) else "LOW"
    good, bad = sides
    gaps = [good[name] - bad[name] for name in good.keys() & bad.keys()]
    return "REVERSED" if min(gaps) < -REVERSED else "right" if max(gaps) >= RIGHT else "UNDECIDED"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("index", type=Path)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--only", default="", help="only cases whose id, kind or fault has this")
    arguments = parser.parse_args()
    counts = Counter()
    print("| Case | Kind | Verdict | Scores out of 100, good / bad |\n|---|---|---|---|")
    for case in map(json.loads, arguments.index.read_text().splitlines()):
        kind, fault = case["kind"], case.get("fault", case["kind"])
        if arguments.only not in f"{case['id']} {kind} {fault}":
            continue
        folders = ("good", "bad") if kind == "pair" else (kind,)
        sides = [scores(case, arguments.clips / one / f"{case['id']}.mp4") for one in folders]
        figures = ", ".join(
            f"{name} " + " / ".join(shown(side.get(name)) for side in sides) for name in sides[0]
        )
        counts[kind, found := verdict(kind, sides)] += 1
        print(f"| {case['id']} | {fault} | {found} | {figures} |", flush=True)
    print("\n" + ", ".join(f"{kind} {found}: {n}" for (kind, found), n in sorted(counts.items())))


def shown(score: float | None) -> str:
    return "none" if score is None else f"{100 * score:.0f}"


if __name__ == "__main__":
    main()
