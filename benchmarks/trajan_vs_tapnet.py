"""Time the `trajan` backend beside tapnet, called as the benchmark calls it, on stand-in weights.

A whole clip takes tapnet an hour or two of one core, so each stage is timed on a part of the work,
after a first call that compiles it, and scaled up. The tracker is given the features of two frames
repeated to the clip's length. On a GPU, --whole-clips times real calls instead.

tapnet runs as it ships: in float32 on a CPU, and in TF32 on a GPU. The exit status is 1 if the two
disagree while both compute in float32.
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

from worldatlas_core import Context, Sample
from worldatlas_core.testing import render_clip
from worldatlas_trajan._backends.official import TapnetBackend, TrajanBackend
from worldatlas_trajan._protocol import SIZE, Tracks, draw_points, hold_out

ROOT = Path(__file__).resolve().parent.parent
FULL_TRACK_COUNT = 4096
DISTINCT_FRAMES = 2
# Floating-point operations that remain after the exact savings.
FLOP_PER_FRAME = 67.1e9
FLOP_PER_TRACKED_POINT = 210e6
FLOP_PER_TARGET = 3.1e9
FLOP_PER_SUPPORT_POINT = 4.8e6


def time_whole_clips(backends, frames):
    """A first call compiles. So may a clip of another length."""
    print(f"{'':26}{'tapnet':>10}{'trajan':>10}{'speed-up':>10}")
    calls = {"first call": frames, "second call": frames, "another length": max(frames * 3 // 5, 2)}
    for name, count in calls.items():
        clip, seconds = render_clip(frames=count), []
        for backend in backends:
            start = time.perf_counter()
            backend.measure(iter(clip), Context(inputs=backend.inputs(Sample("clip", frames=clip))))
            seconds.append(time.perf_counter() - start)
        ours, theirs = seconds
        print(f"{f'{name}, {count} frames':26}{theirs:8.1f} s{ours:8.1f} s{theirs / ours:9.2f}x")


def quiet(fraction):
    pass


def timed(function, units, rounds):
    """Return the result and the best (wall, CPU) seconds per unit, leaving out the first call."""
    seconds = []
    for _ in range(rounds + 1):
        start = time.perf_counter(), time.process_time()
        result = jax.block_until_ready(function())
        seconds.append(np.subtract((time.perf_counter(), time.process_time()), start))
    return result, np.min(seconds[1:], axis=0) / units


def matrix_seconds_per_flop(device):
    side = 2048 if device.platform == "cpu" else 8192
    matrix = jax.device_put(np.ones((side, side), np.float32), device)
    return timed(lambda: jnp.dot(matrix, matrix, precision="highest"), 2 * side**3, 5)[1]


def time_features(ours, theirs, options):
    video = render_clip(frames=DISTINCT_FRAMES, width=SIZE, height=SIZE)
    grids, our_time = timed(lambda: ours.features(video, quiet), len(video), options.rounds)
    (frames, their_grids), their_time = timed(
        lambda: theirs.features(video), len(video), options.rounds
    )
    repeat = np.arange(options.frames) % len(video)
    their_grids = their_grids._replace(
        lowres=tuple(grid[:, repeat] for grid in their_grids.lowres),
        hires=tuple(grid[:, repeat] for grid in their_grids.hires),
    )
    grids = jax.tree.map(lambda grid: grid[repeat], grids)
    return (our_time, their_time), grids, (frames[:, repeat], their_grids)


def time_tracker(ours, theirs, grids, their_inputs, options):
    # Each runs whole batches of its own size, as it does for nearly all of a real clip.
    batch = max(1, ours._point_batches.capacity // options.frames)
    count = math.ceil(options.tracks / batch) * batch
    points = draw_points(np.random.default_rng(0), options.frames, count)
    found, our_time = timed(lambda: ours.follow(grids, points, quiet), count, options.rounds)
    points = points[: options.tracks]
    expected, their_time = timed(
        lambda: theirs.follow(*their_inputs, points, quiet), len(points), options.rounds
    )
    gap = np.abs(found[: len(points), :, :2] - expected.positions).max()
    return (our_time, their_time), expected, gap


def time_autoencoder(ours, theirs, tracks, options):
    """With every point visible, which leaves our encoder the least to skip."""
    positions = np.tile(tracks.positions, (6, 1, 1))
    tracks = Tracks(positions, np.ones(positions.shape[:2], bool))
    episode, _ = hold_out(np.random.default_rng(0), tracks, len(positions) // 2)
    (found, our_time), (expected, their_time) = (
        timed(lambda model=model: model.reconstruct(episode, quiet), len(positions), options.rounds)
        for model in (ours, theirs)
    )
    return (our_time, their_time), np.abs(found.positions - expected.positions).max() * SIZE


def report(stages, matrix_time):
    """Print a line for each stage's (our time, their time, operations), as for a whole clip."""
    stages["time per track"] = [
        a + b for a, b in zip(stages["tracker"], stages["autoencoder"], strict=True)
    ]
    stages["whole clip"] = [
        a + b for a, b in zip(stages["features"], stages["time per track"], strict=True)
    ]
    for clock, name in enumerate(("Wall time", "CPU time")):
        print(f"\n{name}; a large float32 matrix product runs at", end=" ")
        print(f"{1e-9 / matrix_time[clock]:.0f} GFLOP/s")
        print(f"{'':16}{'tapnet':>10}{'trajan':>10}{'speed-up':>10}{'of that rate':>14}")
        for stage, (ours, theirs, flop) in stages.items():
            ours, theirs = ours[clock], theirs[clock]
            share = flop * matrix_time[clock] / ours
            if stage == "time per track":
                times = (f"{1e3 * value / FULL_TRACK_COUNT:7.1f} ms" for value in (theirs, ours))
            else:
                times = (f"{value:8.1f} s" for value in (theirs, ours))
            print(f"{stage:16}{''.join(times)}{theirs / ours:9.2f}x{share:14.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of google-deepmind/tapnet")
    parser.add_argument("--frames", type=int, default=81, help="the clip's length (81)")
    parser.add_argument(
        "--tracks", type=int, default=32, help="a multiple of 32 to time; 1024 suits a GPU (32)"
    )
    parser.add_argument("--rounds", type=int, default=1, help="timed calls, the best counting (1)")
    parser.add_argument("--device", default="auto")
    parser.add_argument(
        "--precision", choices=["auto", "float32", "tensorfloat32", "bfloat16"], default="auto"
    )
    parser.add_argument("--whole-clips", action="store_true", help="hours on a CPU")
    options = parser.parse_args()
    if not (options.checkout / "tapnet").is_dir():
        parser.error(f"{options.checkout} does not hold the package tapnet")
    sys.dont_write_bytecode = True
    sys.path[:0] = map(
        str, [options.checkout, ROOT / "tests/support", ROOT / "plugins/trajan/tests/support"]
    )
    from trajan_stand_ins import write_checkpoints

    with tempfile.TemporaryDirectory() as scratch:
        settings = {**write_checkpoints(Path(scratch)), "device": options.device}
        backends = TrajanBackend(**settings, precision=options.precision), TapnetBackend(**settings)
        ours, theirs = (backend.model() for backend in backends)
    if options.whole_clips:
        return time_whole_clips(backends, options.frames)

    features, grids, their_inputs = time_features(ours, theirs, options)
    tracker, tracks, track_gap = time_tracker(ours, theirs, grids, their_inputs, options)
    autoencoder, reconstruction_gap = time_autoencoder(ours, theirs, tracks, options)
    frames, count = options.frames, FULL_TRACK_COUNT
    autoencoder_flop = (FLOP_PER_TARGET + FLOP_PER_SUPPORT_POINT * frames) / 2
    stages = {
        "features": [value * frames for value in (*features, FLOP_PER_FRAME)],
        "tracker": [value * count for value in (*tracker, FLOP_PER_TRACKED_POINT * frames)],
        "autoencoder": [value * count for value in (*autoencoder, autoencoder_flop)],
    }
    precision = backends[0].provenance()["precision"]
    print(f"Projected to {frames} frames and {count} tracks on {ours._device}, {precision}")
    report(stages, matrix_seconds_per_flop(ours._device))
    print(f"\nLargest difference: tracks {track_gap:.1e} px,", end=" ")
    print(f"reconstructions {reconstruction_gap:.1e} px")
    both_exact = precision == "float32" and ours._device.platform == "cpu"
    return int(both_exact and max(track_gap, reconstruction_gap) > 0.01)


if __name__ == "__main__":
    sys.exit(main())
