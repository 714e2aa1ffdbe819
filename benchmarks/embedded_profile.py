"""Time and memory of `worldatlas score` with no flags, as ratios in one run.

speed: 81-frame clips at three sizes, beside the `worldatlas` of another installation.
cores: all cores against one, then resuming, and one short clip.
length: a clip against one ten times as long.
level: memory early and late in a run of 500 small clips.
"""

import argparse
import contextlib
import os
import shutil
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL

import av
import numpy as np
import psutil

from worldatlas_core.testing import render_clip, write_video

FRAMES, SIZES = 81, ((832, 480), (1280, 720), (1920, 1080))
OURS = (sys.executable, "-m", "worldatlas_core")
CAMERA = ("--camera-path", "move_right")


def score(folder: Path, *options: object, program=OURS, again=False) -> tuple[float, list[float]]:
    """Run the command. Return its seconds, and its largest process's megabytes over time."""
    if not again:
        shutil.rmtree(folder / "state", ignore_errors=True)
    environment = os.environ | {"WORLDATLAS_CACHE_DIR": str(folder / "state" / "cache")}
    command = [*program, "score", *map(str, options), "--out", "state/run"]
    start, memory = time.perf_counter(), []
    process = psutil.Popen(command, cwd=folder, env=environment, stdout=DEVNULL, stderr=DEVNULL)
    while True:
        with contextlib.suppress(psutil.NoSuchProcess):
            memory.append(max(p.memory_info().rss for p in (process, *process.children())) / 1e6)
        with contextlib.suppress(psutil.TimeoutExpired):
            if process.wait(0.1) > 1:  # 1 is a result that failed, such as a doubtful path.
                raise SystemExit(f"failed: {command}")
            return time.perf_counter() - start, memory


def videos(folder: Path, size: tuple[int, int], arguments: argparse.Namespace) -> Path:
    """A folder of clips of this size: the given videos, or rendered ones."""
    clips = []
    for seed, source in enumerate(arguments.video or [None] * 2):
        if source:
            with av.open(str(source)) as container:
                frames = [
                    frame.to_ndarray(width=size[0], height=size[1], format="rgb24")
                    for frame in islice(container.decode(video=0), FRAMES)
                ]
        else:
            frames = render_clip("clean", FRAMES, *size, seed=seed)
        clips.append(write_video(folder / f"{seed}.mp4", frames, crf=18))
    copies(clips, folder / str(size[1]), arguments.clips)
    return folder / str(size[1])


def copies(clips: list[Path], folder: Path, count: int) -> None:
    """Distinct files, each a clip with an empty MP4 box appended, so that none shares evidence."""
    folder.mkdir()
    for index in range(count):
        with Path(shutil.copy(clips[index % len(clips)], folder / f"{index}.mp4")).open(
            "ab"
        ) as file:
            file.write(b"\0\0\0\x0cfree" + index.to_bytes(4))


def speed(folder: Path, arguments: argparse.Namespace) -> None:
    def cost(clips: Path, program=OURS) -> tuple[float, float]:
        before = sum(os.times()[2:4])
        _, memory = score(folder, clips, *CAMERA * arguments.camera, program=program)
        return (sum(os.times()[2:4]) - before) / arguments.clips, max(memory)

    for size in SIZES:
        seconds, memory = cost(clips := videos(folder, size, arguments))
        line = f"{size[0]}x{size[1]}: {seconds:.2f} CPU seconds a clip, {memory:.0f} MB a process"
        if arguments.beside:
            line += f", {cost(clips, [arguments.beside])[0] / seconds:.2f}x as fast as the other"
        print(line, flush=True)


def cores(folder: Path, arguments: argparse.Namespace) -> None:
    clips, allowed = videos(folder, SIZES[0], arguments), sorted(os.sched_getaffinity(0))
    for title, options in {"no request": (), "a camera request": CAMERA}.items():
        one, _ = score(folder, clips, *options, program=("taskset", "-c", str(allowed[0]), *OURS))
        every, _ = score(folder, clips, *options)
        print(f"{title}: {len(allowed)} cores are {one / every:.2f}x as fast as one", flush=True)
    again, _ = score(folder, clips, *CAMERA, again=True)
    print(f"the same command again: {every / again:.0f}x as fast")
    short = write_video(folder / "short.mp4", render_clip("clean", 32, 384, 256))
    for program in (OURS, *([[arguments.beside]] if arguments.beside else [])):
        seconds = min(score(folder, short, program=program)[0] for _ in range(5))
        print(f"one short clip: {seconds:.2f} s with {program[-1]}")


def length(folder: Path, _: argparse.Namespace) -> None:
    figures = []
    for frames in (FRAMES, 10 * FRAMES):
        video = write_video(folder / f"{frames}.mp4", render_clip("clean", frames, *SIZES[0]))
        seconds, memory = score(folder, video, *CAMERA)
        print(f"{frames} frames: {seconds:.1f} s, {max(memory):.0f} MB")
        figures.append((seconds, max(memory)))
    longer, larger = np.divide(figures[1], figures[0])
    print(f"ten times the frames: {longer:.1f}x the time, {larger:.2f}x the memory")


def level(folder: Path, _: argparse.Namespace) -> None:
    copies([write_video(folder / "small.mp4", render_clip(frames=8))], folder / "videos", 500)
    seconds, memory = score(folder, "videos", *CAMERA)
    tenths = np.array_split(memory, 10)
    early, late = tenths[1].max(), tenths[-1].max()
    print(f"500 clips in {seconds:.0f} s: peak {early:.0f} MB in the second tenth of the run,")
    print(f"  {late:.0f} MB in the last, {late / early:.2f}x")


def main() -> None:
    parts = {part.__name__: part for part in (speed, cores, length, level)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--clips", type=int, default=20, help="how many clips to score (20)")
    parser.add_argument("--video", type=Path, nargs="+", help="videos to use in place of rendered")
    parser.add_argument("--camera", action="store_true", help="speed: with a camera request")
    parser.add_argument("--beside", help="the full path of another `worldatlas` command")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](Path(folder), arguments)


if __name__ == "__main__":
    main()
