"""Time and memory of `worldatlas score` with the three embedded metrics, as ratios in one run.

speed: 81-frame 832x480 clips against their playing time, then resuming and scoring again.
length: a clip against one ten times as long.
level: memory early and late in a run of 500 small clips.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from worldatlas_core.testing import render_clip, write_video

FRAMES, WIDTH, HEIGHT, FPS = 81, 832, 480, 16


def score(folder: Path, *options: object) -> tuple[float, list[float]]:
    """Run the command. Return its seconds, and its resident megabytes ten times a second."""
    command = [sys.executable, "-m", "worldatlas_core", "score", "--camera-path", "move_right"]
    environment = os.environ | {"WORLDATLAS_CACHE_DIR": str(folder / "cache")}
    start, memory = time.perf_counter(), []
    process = psutil.Popen(
        [*command, *map(str, options)], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    )
    while True:
        memory.append(process.memory_info().rss / 1e6)
        try:
            if process.wait(0.1):
                raise SystemExit("scoring failed")
            return time.perf_counter() - start, memory
        except psutil.TimeoutExpired:
            continue


def copies(clips: list[Path], folder: Path, count: int) -> None:
    """Distinct files, each a clip with an empty MP4 box appended, so that none shares evidence."""
    folder.mkdir()
    for index in range(count):
        with Path(shutil.copy(clips[index % len(clips)], folder / f"{index}.mp4")).open(
            "ab"
        ) as file:
            file.write(b"\0\0\0\x0cfree" + index.to_bytes(4))


def speed(folder: Path, arguments: argparse.Namespace) -> None:
    clips = arguments.video or [
        write_video(folder / f"{seed}.mp4", render_clip("clean", FRAMES, WIDTH, HEIGHT, seed=seed))
        for seed in range(3)
    ]
    copies(clips, folder / "videos", arguments.clips)
    job = [
        "videos",
        "--out",
        "run",
        *(["--workers", arguments.workers] if arguments.workers else []),
    ]
    first, memory = score(folder, *job)
    each = first / arguments.clips
    print(f"first run: {first:.1f} s, {each:.2f} s a clip, {each * FPS / FRAMES:.2f}x playing time")
    if not arguments.workers:
        print(f"  peak memory {max(memory):.0f} MB")
    for title, options in (
        ("resuming", []),
        ("another policy", ["--set", "camera_error.policy=strict_intent"]),
    ):
        seconds, _ = score(folder, *job, *options)
        print(f"{title}: {seconds:.2f} s, {first / seconds:.0f}x faster")


def length(folder: Path, _: argparse.Namespace) -> None:
    figures = []
    for frames in (FRAMES, 10 * FRAMES):
        video = write_video(folder / f"{frames}.mp4", render_clip("clean", frames, WIDTH, HEIGHT))
        seconds, memory = score(folder, video, "--out", f"run{frames}")
        print(f"{frames} frames: {seconds:.1f} s, {max(memory):.0f} MB")
        figures.append((seconds, max(memory)))
    longer, larger = np.divide(figures[1], figures[0])
    print(f"ten times the frames: {longer:.1f}x the time, {larger:.2f}x the memory")


def level(folder: Path, _: argparse.Namespace) -> None:
    copies([write_video(folder / "small.mp4", render_clip(frames=8))], folder / "videos", 500)
    seconds, memory = score(folder, "videos", "--out", "run")
    tenths = np.array_split(memory, 10)
    early, late = tenths[1].max(), tenths[-1].max()
    print(f"500 clips in {seconds:.0f} s: peak {early:.0f} MB in the second tenth of the run,")
    print(f"  {late:.0f} MB in the last, {late / early:.2f}x")


def main() -> None:
    parts = {part.__name__: part for part in (speed, length, level)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--clips", type=int, default=100, help="how many clips `speed` scores")
    parser.add_argument("--workers", type=int, help="passed on by `speed`")
    parser.add_argument("--video", type=Path, nargs="+", help="81-frame MP4 files for `speed`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](Path(folder), arguments)


if __name__ == "__main__":
    main()
