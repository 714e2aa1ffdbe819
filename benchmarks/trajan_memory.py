"""Show the peak memory of the `trajan` backend on the largest clip: 150 frames and 4096 tracks.

That clip takes about half an hour of one core. Unless --whole is given, only the first batches of
each stage are computed and the others are copies of them, which hold the same memory.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jax

import worldatlas_core
from worldatlas_core.testing import render_clip
from worldatlas_trajan._backends.networks.batches import Batches

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "tests/support"), str(ROOT / "plugins/trajan/tests/support")]

COMPUTED_BATCHES = 3
LIMIT_GB = 6


def copy_later_batches():
    run = Batches.run

    def run_with_copies(batches, step, *arguments):
        computed = []

        def compute_or_copy(*columns):
            if len(computed) == COMPUTED_BATCHES:
                return jax.tree.map(jax.numpy.copy, computed[-1])
            computed.append(step(*columns))
            return computed[-1]

        return run(batches, compute_or_copy, *arguments)

    Batches.run = run_with_copies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true", help="compute every batch")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    from trajan_stand_ins import write_checkpoints

    if not options.whole:
        copy_later_batches()
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own, so that making the weights does not count.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            checkpoints = pool.submit(write_checkpoints, Path(scratch)).result()
        table = {"backend": "trajan", "device": options.device, **checkpoints}
        start = time.perf_counter()
        run = worldatlas_core.score(
            render_clip(frames=150),
            metrics="trajan",
            settings={"trajan": table, "run.cache": False},
        )
    result = run.rows[0].metrics["trajan"]
    if result.error:
        return result.error

    unit = 1 if sys.platform == "darwin" else 1024
    peaks = {"the process": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit}
    for device in jax.local_devices():
        if statistics := device.memory_stats():
            peaks[str(device)] = statistics["peak_bytes_in_use"]
    print(f"{result.details['frame_count']} frames, {result.details['sampled_track_count']} tracks")
    if options.whole:
        print(f"Time: {time.perf_counter() - start:.0f} s")
    for holder, peak in peaks.items():
        print(
            f"Peak of {holder}: {peak / 1e9:.2f} GB, {peak / 1e9 / LIMIT_GB:.0%} of {LIMIT_GB} GB"
        )
    return int(max(peaks.values()) > LIMIT_GB * 1e9)


if __name__ == "__main__":
    sys.exit(main())
