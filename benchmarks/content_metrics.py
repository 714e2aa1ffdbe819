"""`prompt_alignment` and `subject_consistency` on their real weights.

    python benchmarks/content_metrics.py speed VIDEO...
    python benchmarks/content_metrics.py memory
    python benchmarks/content_metrics.py rated MANIFEST [--set prompt_alignment.backend=clip ...]
    python benchmarks/content_metrics.py pairs GOOD_MANIFEST BAD_MANIFEST

`speed` sets a whole `score` call against a plain loop that decodes with PyAV, both with their
network loaded, in CPU seconds on one thread. The manifest of `rated` has the fields `prompt`,
`model` and `alignment`, and those of `pairs` have `fault`.
"""

import argparse
import itertools
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from scipy.stats import spearmanr

import worldatlas_core as wa
from worldatlas_core.testing import render_clip, write_video

ALIGNMENT, CONSISTENCY = "prompt_alignment", "subject_consistency"
PROMPT = "A street with houses, seen from a camera that moves forward"
FLICKERS = "text2video-zero"
OTHER_PROMPTS = 4
"""That each rated clip is also scored against."""


def scored(metric, video, prompt=PROMPT, **settings):
    sample = wa.Sample("a", video, fields={"prompt": prompt})
    result = wa.score(sample, metrics=metric, settings=settings).rows[0].metrics[metric]
    assert result.measured, result.error
    return result


def samples_of(manifest):
    rows = map(json.loads, manifest.read_text().splitlines())
    return [row | {"video": manifest.parent / row["prediction_path"]} for row in rows]


def timed(function, *arguments):
    start = time.process_time()
    value = function(*arguments)
    return time.process_time() - start, value


def speed(arguments):
    import cv2
    import torch

    sys.path.append(str(Path(__file__).parents[1] / "plugins/content/tests/support"))
    from content_loops import Alignment, Consistency

    def ours(metric, video):
        return scored(metric, video, **{"run.cache": False}).raw

    def plain(loop, video):
        with av.open(video) as file:
            frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
            fps = float(file.streams.video[0].average_rate)
        return np.mean(loop(frames, fps if isinstance(loop, Consistency) else PROMPT))

    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for metric, cls, name, turns in (
        (ALIGNMENT, Alignment, "microsoft/xclip-base-patch32", 3),
        (CONSISTENCY, Consistency, "facebook/dinov2-base", 1),
    ):
        loop = cls(name)
        scored(metric, arguments.paths[0], **{"run.cache": False, "frames.count": 2})
        for video in arguments.paths:
            times = [(timed(ours, metric, video), timed(plain, loop, video)) for _ in range(turns)]
            (own, found), (theirs, wanted) = map(min, zip(*times, strict=True))
            print(
                f"{metric}, {video.name}: {own:.2f} s, {theirs / own:.2f} times as fast as the "
                f"loop. Difference {abs(found - wanted):.1e}",
                flush=True,
            )
        del loop
        wa.free_models()


def peaks_mib(metric, videos):
    """After each video, so a later one shows only if it takes more."""
    peaks = []
    for video in videos:
        scored(metric, video, **{"run.cache": False, "frames.fps": 30})
        peaks.append(round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))
    return peaks


def memory(_):
    counts, frames = (45, 360), render_clip(frames=16, width=832, height=480)
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        clips = (itertools.islice(itertools.cycle(frames), count) for count in counts)
        videos = [write_video(Path(folder, f"{n}.mp4"), clip) for n, clip in enumerate(clips)]
        for metric in (ALIGNMENT, CONSISTENCY):
            peaks = pool.apply(peaks_mib, (metric, videos))
            print(f"{metric}, on {counts} frames of 832x480: {peaks} MiB", flush=True)


def rated(arguments):
    settings = dict(one.split("=", 1) for one in arguments.set)
    rows = samples_of(arguments.paths[0])
    prompts, random = sorted({row["prompt"] for row in rows}), np.random.default_rng(0)
    rows = [row for row in rows if "alignment" in row]
    for row in rows:
        others = random.permutation([one for one in prompts if one != row["prompt"]])
        asked = [row["prompt"], *map(str, others[: arguments.others])]
        row["raw"], *row["others"] = (
            scored(ALIGNMENT, row["video"], prompt, **settings).raw for prompt in asked
        )
    steady = [row for row in rows if row["model"] != FLICKERS]
    for title, own in (("All models", rows), (f"Without {FLICKERS}", steady)):
        values = np.array([[row["raw"], row["alignment"]] for row in own])
        draws = [spearmanr(random.choice(values, len(values))).statistic for _ in range(2000)]
        wins = [row["raw"] > other for row in own for other in row["others"]]
        print(
            f"{title}, {len(own)} clips: rank correlation {spearmanr(values).statistic:.2f}, 95% "
            f"interval {np.percentile(draws, [2.5, 97.5]).round(2)}. The own prompt wins "
            f"{sum(wins)} of {len(wins)} trials"
        )


def pairs(arguments):
    for good, bad in zip(*map(samples_of, arguments.paths), strict=True):
        if good["fault"] in ("identity", "frozen"):
            one, other = (scored(CONSISTENCY, row["video"]) for row in (good, bad))
            print(
                f"{good['fault']}, {good['sample_id']}: good {one.raw:.3f}, bad {other.raw:.3f}, "
                f"worst at frame {other.details['worst_moment']['frame']} {other.warnings}",
                flush=True,
            )


def main():
    trials = {trial.__name__: trial for trial in (speed, memory, rated, pairs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--others", type=int, default=OTHER_PROMPTS)
    arguments = parser.parse_args()
    trials[arguments.trial](arguments)


if __name__ == "__main__":
    main()
