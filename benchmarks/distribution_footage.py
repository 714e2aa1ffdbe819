"""Check `video_mmd` on real weights, with FETV's filmed clips and those of four generators.

Half of the filmed clips are the reference, and damaged copies of the other half are compared with
that half, for many random splits. The network reads 136 clips, once if the cache is on.
"""

import argparse
import json
import logging
from collections import Counter, defaultdict
from pathlib import Path

import av
import numpy as np

import worldatlas_core as wa

METRIC = "video_mmd"
NOISE = 10
"""Grey levels."""


def damaged(sample, how):
    with av.open(str(sample.path)) as file:
        clip = np.stack([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])
        fps = float(file.streams.video[0].average_rate)
    source = np.random.default_rng(list(sample.id.encode()))
    frames = {
        "clean": lambda: clip,
        "frozen": lambda: clip[[0] * len(clip)],
        "shuffled": lambda: source.permutation(clip),
        "noisy": lambda: (clip + source.normal(0, NOISE, clip.shape)).round().clip(0, 255),
    }[how]()
    return wa.Sample(sample.id, frames=frames.astype(np.uint8), fields={"fps": fps})


def damage(filmed, splits):
    kinds = ("clean", "frozen", "shuffled", "noisy")
    copies = {how: [damaged(one, how) for one in filmed] for how in kinds}
    verdicts, values = defaultdict(Counter), defaultdict(list)
    for split in range(splits):
        order = np.random.default_rng(split).permutation(len(filmed))
        ours, real = (
            order[len(order) // 2 :],
            [copies["clean"][n] for n in order[: len(order) // 2]],
        )
        runs = [
            wa.score([own[n] for n in ours], model=how, metrics=METRIC, reference=real)
            for how, own in copies.items()
        ]
        for run in runs:
            values[run.model].append(run.scalars()[METRIC])
        for one in wa.compare(runs[0], runs[1:]).differences:
            verdicts[one.model][one.verdict] += 1
    for how in kinds:
        print(f"{how:10} mean {np.mean(values[how]):.3f}", dict(verdicts[how]))


def generators(folder, filmed, rows):
    """Each video takes the id of the filmed clip of its prompt, with which it shares a case."""
    ids = {one.fields["prompt"]: one.id for one in filmed}
    models, ratings = defaultdict(dict), defaultdict(list)
    for row in rows:
        name = ids[row["prompt"]]
        models[row["model"]].setdefault(name, wa.Sample(name, folder / row["prediction_path"]))
        ratings[row["model"]] += [row["temporal_quality"]] if "temporal_quality" in row else []
    real = [damaged(one, "clean") for one in filmed]
    runs = [
        wa.score([*own.values()], model=model, metrics=METRIC, reference=real)
        for model, own in models.items()
    ]
    print(wa.leaderboard(runs).to_markdown())
    print("Temporal quality, of 5:", {m: round(float(np.mean(r)), 2) for m, r in ratings.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="It holds filmed.jsonl and rated.jsonl.")
    parser.add_argument("--splits", type=int, default=20)
    arguments = parser.parse_args()
    logging.getLogger("worldatlas").setLevel(logging.ERROR)
    real, rated = (
        [json.loads(line) for line in (arguments.folder / name).read_text().splitlines()]
        for name in ("filmed.jsonl", "rated.jsonl")
    )
    filmed = [
        wa.Sample(row["sample_id"], arguments.folder / row["prediction_path"], fields=row)
        for row in real
    ]
    damage(filmed, arguments.splits)
    generators(arguments.folder, filmed, rated)


if __name__ == "__main__":
    main()
