"""How the default scores judge clips whose quality is known.

INDEX is a JSON Lines file of cases, each with an `id` and a `kind`. CLIPS is a folder:

- a `pair` is good/ID.mp4 and bad/ID.mp4, and the bad one has the case's `fault`
- a `clean` clip is clean/ID.mp4, and should get at least 0.6 on every score but the `excused` one
- a `loop` is loop/ID.mp4. It returns to its first view, and should get at least 0.8 on `revisit`
- a `rated` clip is rated/ID.mp4. Scores are correlated with its `temporal_quality`, if it has one

A pair is reversed if some score is more than 0.15 higher for the bad clip. It is right if it is not
reversed, and some score is at least 0.1 higher for the good one. A `frozen` pair is right if the
good clip has at least twice the motion.

more_pairs.jsonl is such an index. Each of its clips is a file in a public repository, with a crop
(x, y, width, height) and a range of frames. The order is model-labelled.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from scipy.stats import spearmanr

import worldatlas_core as wa

REVERSED, RIGHT, CLEAN, LOOP = 0.15, 0.1, 0.6, 0.8
DEFAULT = ("optical_flow_aepe", "flicker", "trajan", "drift")
JUDGED_BY = {"wrong_camera": "camera_error", "forgets": "revisit", "loop": "revisit"}


def scores(case: dict, path: Path) -> dict[str, float | None]:
    """The scores that judge this case. One that failed is None."""
    fault = case.get("fault", case["kind"])
    metric = JUDGED_BY.get(fault)
    sample = wa.Sample(
        case["id"],
        path,
        suite="memory_loop" if metric == "revisit" else "custom",
        fields={"camera_path": case.get("camera_path")},
    )
    (row,) = wa.score(sample, metrics=metric or DEFAULT).rows
    if fault == "frozen":
        motion = row.metrics["drift"].details.get("motion")
        return {"motion": motion and motion * row.video.rate}
    return {
        name: one.normalized for name, one in row.metrics.items() if name != case.get("excused")
    }


def order(good: dict, bad: dict) -> str:
    if "motion" in good:
        return "right" if good["motion"] >= 2 * bad["motion"] and good["motion"] else "UNDECIDED"
    gaps = [good[name] - bad[name] for name in good]
    return "REVERSED" if min(gaps) < -REVERSED else "right" if max(gaps) >= RIGHT else "UNDECIDED"


def verdict(kind: str, sides: list[dict[str, float | None]]) -> str:
    if any(None in side.values() for side in sides):
        return "NO SCORE"
    if kind == "pair":
        return order(*sides)
    return "right" if min(sides[0].values()) >= (LOOP if kind == "loop" else CLEAN) else "LOW"


def judge(cases: list[dict], clips: Path) -> None:
    """A line for each case, the counts, and the counts of each score by itself."""
    counts = defaultdict(Counter)
    print("| Case | Kind | Verdict | Scores out of 100, good / bad |\n|---|---|---|---|")
    for case in cases:
        kind = case["kind"]
        folders = ("good", "bad") if kind == "pair" else (kind,)
        sides = [scores(case, clips / one / f"{case['id']}.mp4") for one in folders]
        counts[kind][found := verdict(kind, sides)] += 1
        for name in sides[0]:
            counts[f"{kind}, {name}"][verdict(kind, [{name: one[name]} for one in sides])] += 1
        figures = ", ".join(
            f"{name} " + " / ".join(shown(side[name]) for side in sides) for name in sides[0]
        )
        print(f"| {case['id']} | {case.get('fault', kind)} | {found} | {figures} |", flush=True)
    for title, count in sorted(counts.items()):
        print(f"{title}:", ", ".join(f"{n} {found}" for found, n in count.most_common()))


def agree(cases: list[dict], clips: Path) -> None:
    """Rank correlations with people's ratings: on all clips, and without each model in turn."""
    found = [(case, scores(case, clips / "rated" / f"{case['id']}.mp4")) for case in cases]
    print("| Without | Clips |", " | ".join(DEFAULT), "| mean |\n" + "|---" * 7 + "|")
    for left_out in ("", *sorted({case["model"] for case in cases})):
        kept = [(case, one) for case, one in found if case["model"] != left_out]
        ratings = [case["temporal_quality"] for case, _ in kept]
        columns = [[one[name] for _, one in kept] for name in DEFAULT]
        columns.append([sum(one.values()) for _, one in kept])
        figures = (f"{spearmanr(column, ratings).statistic:.2f}" for column in columns)
        print(f"| {left_out} | {len(kept)} |", " | ".join(figures), "|")


def shown(score: float | None) -> str:
    return "none" if score is None else f"{100 * score:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("index", type=Path)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--only", default="", help="only cases whose id, kind or fault has this")
    arguments = parser.parse_args()
    cases = [
        case
        for case in map(json.loads, arguments.index.read_text().splitlines())
        if arguments.only in f"{case['id']} {case['kind']} {case.get('fault', '')}"
    ]
    if known := [case for case in cases if case["kind"] in ("pair", "clean", "loop")]:
        judge(known, arguments.clips)
    if rated := [case for case in cases if case["kind"] == "rated" and "temporal_quality" in case]:
        agree(rated, arguments.clips)


if __name__ == "__main__":
    main()
