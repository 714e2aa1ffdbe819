"""Time `worldatlas leaderboard` on many models, against only parsing their rows with `json`.

The rows are copies of one that `score` really wrote, per-frame details included, with varied
measurements and a few failures. They take about 1 GB in the temporary folder.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import orjson

import worldatlas_core
from worldatlas_core.testing import render_clip

FRAMES = 81
STATIC_SHARE = 3372 / 5000
METRICS = {
    "image_static": ("optical_flow_aepe", "motion_magnitude", "camera_error"),
    "image_dynamic": ("optical_flow_aepe", "motion_magnitude", "trajan"),
}


def real_row(folder):
    """A row with a result of every metric."""
    poses = np.tile(np.eye(4), (FRAMES, 1, 1))
    poses[:, :3, 3] = np.random.default_rng(0).normal(0.02, 0.005, (FRAMES, 3)).cumsum(axis=0)
    np.save(folder / "poses.npy", poses)
    sample = worldatlas_core.Sample(
        "template",
        frames=render_clip(frames=FRAMES, width=96, height=64),
        fields={"poses": "poses.npy", "camera_path": ["move_right", "push_in"]},
        folder=folder,
    )
    settings = {"camera_error.backend": "file", "camera_error.pose_scale": 1, "run.cache": False}
    metrics = sorted({name for names in METRICS.values() for name in names})
    run = worldatlas_core.score(
        sample, metrics=metrics, policies="benchmark", settings=settings, out=folder / "template"
    )
    if run.failed:
        sys.exit(f"The template could not be scored: {run.rows[0]}")
    return json.loads((folder / "template" / "per_sample_scores.jsonl").read_text())


def write_run(folder, template, videos, random):
    results = template["metrics"]
    folder.mkdir()
    with (folder / "per_sample_scores.jsonl").open("wb") as file:
        for index, (error, share) in enumerate(random.beta(2, 4, (videos, 2)).tolist()):
            suite = "image_static" if index < STATIC_SHARE * videos else "image_dynamic"
            name = f"{suite}_photorealistic_city_{index:04d}"
            results["optical_flow_aepe"] |= {"raw": error, "normalized": 1 - error / 1.192}
            results["trajan"] |= {"raw": share, "normalized": share}
            results["camera_error"]["normalized"] = share
            results["camera_error"]["details"]["native_intent_accuracy"] = share
            row = template | {
                "sample_id": name,
                "suite": suite,
                "style": ("photorealistic", "stylized")[index % 2],
                "prediction_path": f"/videos/{folder.name}/{name}.mp4",
                "reference_path": f"/images/{index:04d}.jpg",
                "prompt_target": "Camera push in. A wet street between brick houses at dusk.",
                "video_sha256": random.bytes(32).hex(),
                "metrics": {metric: results[metric] for metric in METRICS[suite]},
            }
            if random.random() < 0.01:
                row |= {"error": "missing prediction", "metrics": {}}
            file.write(orjson.dumps(row) + b"\n")


def time_leaderboard(runs):
    """Return the cells, wall and CPU seconds, and peak megabytes of the whole command."""
    command = [Path(sys.executable).with_name("worldatlas"), "leaderboard", "--json", *runs]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    cpu = usage.ru_utime + usage.ru_stime
    return json.loads(output)["cells"], time.perf_counter() - start, cpu, megabytes


def time_parsing(files):
    start = time.process_time()
    for path in files:
        with path.open() as file:
            for line in file:
                json.loads(line)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=30)
    parser.add_argument("--videos", type=int, default=5000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        template, random = real_row(Path(name)), np.random.default_rng(0)
        runs = [Path(name, f"model_{index:02d}") for index in range(arguments.models)]
        for run in runs:
            write_run(run, template, arguments.videos, random)
        files = [run / "per_sample_scores.jsonl" for run in runs]
        size = sum(path.stat().st_size for path in files) / 1e6
        cells, wall, cpu, megabytes = time_leaderboard(runs)
        parsing = time_parsing(files)
    print(f"{arguments.models} models x {arguments.videos} videos, {size:.0f} MB of rows")
    print(f"leaderboard: {len(cells)} cells in {wall:.1f} s ({cpu:.1f} s of CPU)")
    print(f"time: {cpu / parsing:.2f} x that of json.loads alone ({parsing:.1f} s of CPU)")
    print(f"peak memory: {megabytes:.0f} MB, {megabytes / size:.2f} x the rows")


if __name__ == "__main__":
    main()
