"""PSNR, SSIM and LPIPS against scikit-image and the authors' `lpips`: values, speed and memory.

    pip install scikit-image lpips
    python benchmarks/fidelity_vs_references.py [TRUE_VIDEO]

The prediction is the true video, slowed, blurred and noisy. The backend also computes the
baseline. A whole `score` call adds loading plugins, hashing, the check of the frames' offset, and
the motion. Times are CPU seconds on one thread, the least of three.
"""

import argparse
import itertools
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

import worldatlas_core as wa
from worldatlas_core._io.video import decode
from worldatlas_core.testing import render_clip, write_video
from worldatlas_fidelity._backends.lpips import Alex, Vgg
from worldatlas_fidelity._backends.pixels import Pixels


def backend_alone(backend, clip, truth):
    return backend.compare(zip(clip, truth, strict=True), wa.Context())


def whole_call(clip, truth, metrics, settings):
    sample = wa.Sample("clip", frames=clip, fields={"gt_video": truth})
    (row,) = wa.score(sample, metrics=metrics, settings={"run.cache": False, **settings}).rows
    return [row.metrics[name].details["per_frame"] for name in metrics]


def scikit_image(clip, truth):
    from skimage.metrics import peak_signal_noise_ratio, structural_similarity

    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    pairs = list(zip(truth, clip, strict=True))
    return [
        [peak_signal_noise_ratio(*pair, data_range=255) for pair in pairs],
        [structural_similarity(*pair, data_range=255, channel_axis=2, **wang) for pair in pairs],
    ]


def authors_lpips(net, weights, linear):
    """Their network, given torchvision's weights from a file instead of from its server."""
    import lpips
    import safetensors.torch
    import torch
    import torchvision

    from worldatlas_fidelity._backends.lpips.network import read_tensors

    maker = {"vgg": "vgg16", "alex": "alexnet"}[net]
    trunk = getattr(torchvision.models, maker)()
    load = safetensors.torch.load_file if weights.suffix == ".safetensors" else torch.load
    trunk.features.load_state_dict(
        {
            name.removeprefix("features."): tensor
            for name, tensor in load(weights).items()
            if name.startswith("features.")
        }
    )
    with mock.patch.object(torchvision.models, maker, return_value=trunk):
        network = lpips.LPIPS(net=net, pretrained=False, verbose=False)
    # torch 2.16 no longer lets the package read its own file.
    network.load_state_dict(read_tensors(linear.path, linear.published_sha256), strict=False)

    @torch.inference_mode()
    def distances(clip, truth):
        pairs = zip(clip, truth, strict=True)
        return [[network(*map(lpips.im2tensor, pair)).item() for pair in pairs]]

    return distances


def timed(function, *arguments):
    start = time.process_time()
    values = function(*arguments)
    return time.process_time() - start, values


def race(metrics, backend, reference, clip, truth, **settings):
    calls = [(backend_alone, backend, clip, truth), (whole_call, clip, truth, metrics, settings)]
    turns = [[timed(*call) for call in [*calls, (reference, clip, truth)]] for _ in range(3)]
    (alone, _), (whole, found), (theirs, wanted) = map(min, zip(*turns, strict=True))
    gaps = ", ".join(f"{gap:.1e}" for gap in np.abs(np.subtract(found, wanted)).max(axis=1))
    print(
        f"{' and '.join(metrics)}, {len(clip)} frames of {clip.shape[2]}x{clip.shape[1]}: "
        f"the reference takes {theirs:.2f} s. The backend is {theirs / alone:.2f} times as fast, "
        f"and a whole call {theirs / whole:.2f}. Largest difference in a frame: {gaps}",
        flush=True,
    )


def peak_mib(metrics, count, width):
    frames = render_clip(frames=16, width=width, height=width * 9 // 16)
    with tempfile.TemporaryDirectory() as folder:
        files = [
            write_video(Path(folder, name), itertools.islice(itertools.cycle(frames), count), crf=q)
            for name, q in (("clip.mp4", 30), ("true.mp4", 18))
        ]
        run = wa.score(files[0], gt_videos=files[1], metrics=metrics, settings={"run.cache": False})
    assert not run.failed
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def pair(source, size):
    truth = np.array([cv2.resize(one, size, interpolation=cv2.INTER_AREA) for one in source])
    slow = [cv2.GaussianBlur(truth[n * 3 // 4], (0, 0), 1) for n in range(len(truth))]
    return np.random.default_rng(0).normal(slow, 3).clip(0, 255).astype(np.uint8), truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", nargs="?", type=Path, help="[default: a rendered street]")
    parser.add_argument("--only", choices=["pixels", "lpips", "memory"])
    parser.add_argument("--net", choices=["vgg", "alex"], default="vgg")
    parser.add_argument("--checkpoint", type=Path, help="of LPIPS's network [default: published]")
    arguments = parser.parse_args()
    video, only = arguments.video, arguments.only
    if only in (None, "memory"):
        trials = (("psnr,ssim", (100, 1600), 832), ("lpips", (10, 80), 256))
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            for metrics, counts, width in trials:
                peaks = [f"{pool.apply(peak_mib, (metrics, n, width)):.0f} MiB" for n in counts]
                print(f"{metrics}, {width} px wide, on {counts} frames: {' and '.join(peaks)}")

    cv2.setNumThreads(1)
    source = list(itertools.islice(decode(video), 33)) if video else render_clip("clean", 33, 832)
    if only in (None, "pixels"):
        for size in ((256, 256), (832, 480), (1280, 720)):
            race(["psnr", "ssim"], Pixels(), scikit_image, *pair(source, size))
    if only in (None, "lpips"):
        import torch

        torch.set_num_threads(1)
        backend = {"vgg": Vgg, "alex": Alex}[arguments.net](checkpoint=arguments.checkpoint)
        own, linear = backend.checkpoints(download=True)
        reference = authors_lpips(backend.name, own.path, linear)
        table = {"net": backend.name, "checkpoint": own.path}
        for size, count in (((256, 256), 6), ((832, 480), 2)):
            clips = pair(source[:count], size)
            race(["lpips"], backend, reference, *clips, lpips=table)


if __name__ == "__main__":
    main()
