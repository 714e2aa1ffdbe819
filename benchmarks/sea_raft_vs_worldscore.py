"""Time the `sea_raft` backend beside WorldScore's AEPE metric, on the same stand-in weights.

Both score the same PNG files, each in a process of its own, taking turns. The best round of each
counts. WorldScore runs as it ships: in float32 on a CPU, and in float16 and TF32 on a GPU. The exit
status is 1 if their scores disagree.
"""

import argparse
import contextlib
import io
import multiprocessing
import resource
import runpy
import sys
import tempfile
import time
import types
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import torch
from torch.utils.flop_counter import FlopCounterMode

from worldatlas_core import Context, torch_device
from worldatlas_core.testing import render_clip
from worldatlas_flow_aepe._backends.sea_raft.backend import SeaRaft
from worldatlas_flow_aepe._backends.sea_raft.precision import true_float32

ROOT = Path(__file__).resolve().parent.parent
LAYOUT = ROOT / "plugins/flow_aepe/tests/conformance/sea_raft.layout.json"
THIRD_PARTY = Path("worldscore/benchmark/metrics/third_party")
WEIGHTS = Path("worldscore/benchmark/metrics/checkpoints/Tartan-C-T-TSKH-spring540x960-M.pth")
CONFIGURATION = THIRD_PARTY / "SEA-RAFT/config/eval/spring-M.json"
TOLERANCES = {"float32": 2e-5, "float16": 2e-3, "bfloat16": 1.6e-2}

_score = None
"""In a contender's process, the function from PNG files to their AEPE."""


def load_ours(options, scratch):
    backend = SeaRaft(
        checkpoint=scratch / WEIGHTS, device=options.device, precision=options.precision
    )
    backend.load()

    def score(files):
        frames = (cv2.cvtColor(cv2.imread(file), cv2.COLOR_BGR2RGB) for file in files)
        return float(backend.measure(frames, Context()).pair_errors.mean())

    return score


def load_worldscore(options, scratch):
    """Run WorldScore's own file, without the other metrics that its package imports."""

    class BaseMetric:
        _device = torch.device(torch_device(torch, options.device))

    base = sys.modules["worldscore.benchmark.metrics.base_metrics"] = types.ModuleType("base")
    base.BaseMetric = BaseMetric
    sys.dont_write_bytecode = True
    warnings.filterwarnings("ignore", "torch.meshgrid|.*CUDA is not available")
    sys.path.insert(0, str(options.checkout / THIRD_PARTY / "SEA-RAFT"))
    from core.extractor import ResNetFPN

    # It would fetch ImageNet weights through torchvision, only to load the checkpoint over them.
    ResNetFPN._init_weights = lambda self, args: None
    module = runpy.run_path(str(options.checkout / THIRD_PARTY / "flow_aepe_metrics.py"))
    with contextlib.chdir(scratch):
        metric = module["OpticalFlowAverageEndPointErrorMetric"]()

    def score(files):
        with contextlib.redirect_stdout(io.StringIO()):
            return metric._compute_scores(files)

    return score


def start(load, options, scratch):
    global _score
    torch.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)
    _score = load(options, scratch)


def clock(options):
    """With one CPU thread, CPU time leaves out whatever else the machine is doing."""
    if torch_device(torch, options.device) != "cpu":
        torch.accelerator.synchronize()
    elif options.threads == 1:
        return time.process_time()
    return time.perf_counter()


def run_round(options, files):
    """The score, and seconds per pair."""
    began = clock(options)
    score = _score(files)
    return score, (clock(options) - began) / (len(files) - 1)


def peak_megabytes():
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated() / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def gigaflops(files):
    """In the convolutions and matrix products that a contender really runs."""
    with FlopCounterMode(display=False) as counter:
        _score(files)
    return counter.get_total_flops() / 1e9


def machine_rates(options):
    """GFLOP/s of one large matrix product and one large convolution, which use two libraries."""
    device = torch.device(torch_device(torch, options.device))
    side = 2048 if device.type == "cpu" else 8192
    matrix = torch.randn(side, side, device=device)
    image = torch.randn(side // 512, 64, 64, 256, device=device).permute(0, 3, 1, 2)
    kernel = torch.randn(256, 3, 3, 256, device=device).permute(0, 3, 1, 2)

    def rate(operation, products):
        seconds = []
        for _ in range(5):
            began = clock(options)
            operation()
            seconds.append(clock(options) - began)
        return 2 * products / min(seconds) / 1e9

    with true_float32(device):
        return (
            rate(lambda: matrix @ matrix, side**3),
            rate(
                lambda: torch.conv2d(image, kernel, None, 1, padding=1, groups=1),
                image.numel() * 9 * 256,
            ),
        )


def prepare(options, scratch):
    """Write the weights and the configuration where WorldScore looks, and the frames."""
    seeded_tensors = runpy.run_path(str(ROOT / "tests/support/seeded_weights.py"))["seeded_tensors"]
    tensors = {name: torch.from_numpy(x) for name, x in seeded_tensors(LAYOUT, "flow9").items()}
    tensors |= {name.replace(".bn3.", ".downsample.1."): x for name, x in tensors.items()}
    for path in (WEIGHTS, CONFIGURATION):
        (scratch / path).parent.mkdir(parents=True)
    torch.save(tensors, scratch / WEIGHTS)
    (scratch / CONFIGURATION).write_bytes((options.checkout / CONFIGURATION).read_bytes())
    files = []
    clip = render_clip(frames=options.frames, width=options.width, height=options.height)
    for index, frame in enumerate(clip):
        files.append(str(scratch / f"{index:04}.png"))
        cv2.imwrite(files[-1], cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    return files


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("checkout", type=Path, help="a checkout of haoyi-duan/WorldScore")
    parser.add_argument("--device", default="auto", help="cpu, cuda, or auto")
    parser.add_argument(
        "--precision", choices=["auto", *TOLERANCES], default="auto", help="ours only"
    )
    parser.add_argument("--threads", type=int, default=1, help="CPU threads")
    parser.add_argument("--frames", type=int, default=9, help="use 81 on a GPU")
    parser.add_argument("--width", type=int, default=832, help="of a frame")
    parser.add_argument("--height", type=int, default=480, help="of a frame")
    parser.add_argument("--rounds", type=int, default=2, help="turns that each takes")
    options = parser.parse_args()
    options.checkout = options.checkout.resolve()
    if not (options.checkout / CONFIGURATION).is_file():
        parser.error(f"{options.checkout} has no {CONFIGURATION}")
    if options.frames < 3 or options.rounds < 1:
        parser.error("it takes at least 3 frames and 1 round")
    device = torch_device(torch, options.device)
    options.precision = SeaRaft(precision=options.precision).on(device).precision
    return options


def main():
    options = parse_options()
    torch.set_num_threads(options.threads)
    spawn = multiprocessing.get_context("spawn")
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        files = prepare(options, scratch)
        contenders = {}
        for name, load in (("WorldScore", load_worldscore), ("sea_raft", load_ours)):
            contenders[name] = stack.enter_context(ProcessPoolExecutor(1, spawn))
            contenders[name].submit(start, load, options, scratch).result()

        scores, seconds = {}, dict.fromkeys(contenders, float("inf"))
        first_calls = {}
        for _ in range(options.rounds):
            for name, process in contenders.items():
                scores[name], taken = process.submit(run_round, options, files).result()
                first_calls.setdefault(name, taken)
                seconds[name] = min(seconds[name], taken)

        product_rate, convolution_rate = machine_rates(options)
        print(
            f"{options.frames} frames of {options.width}x{options.height} on "
            f"{torch_device(torch, options.device)}, "
            f"{options.threads} thread(s), {options.precision}\n"
            f"This machine in float32: {product_rate:.0f} GFLOP/s in a matrix product, "
            f"{convolution_rate:.0f} in a convolution\n\n"
            f"{'':10}  {'AEPE':>9}  s/pair  peak MB  GFLOP/pair  GFLOP/s  of the product rate"
        )
        for name, process in contenders.items():
            peak = process.submit(peak_megabytes).result()
            one, two = (process.submit(gigaflops, files[:count]).result() for count in (2, 3))
            work = (one + (two - one) * (options.frames - 2)) / (options.frames - 1)
            rate = work / seconds[name]
            print(
                f"{name:10}  {scores[name]:9.6f}  {seconds[name]:6.3f}  {peak:7.0f}  {work:10.1f}"
                f"  {rate:7.0f}  {rate / product_rate:19.0%}"
            )

    difference = abs(scores["sea_raft"] / scores["WorldScore"] - 1)
    theirs = "float32" if torch_device(torch, options.device) == "cpu" else "float16"
    allowed = max(TOLERANCES[options.precision], TOLERANCES[theirs])
    print(f"\nSpeed-up: {seconds['WorldScore'] / seconds['sea_raft']:.2f}x")
    print(f"On the first call: {first_calls['WorldScore'] / first_calls['sea_raft']:.2f}x")
    print(f"Relative difference in AEPE: {difference:.1e} (allowed: {allowed:.0e})")
    return 0 if difference <= allowed else 1


if __name__ == "__main__":
    sys.exit(main())
