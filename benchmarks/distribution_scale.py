"""Time `worldatlas compare` on stored features, or feature extraction against a plain loop.

The stored features are random, and as long as the real ones.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs
import numpy as np

import worldatlas_core as wa
from worldatlas_core._io.plain_data import to_json
from worldatlas_core._io.runs.features import KEY, as_text
from worldatlas_core._io.runs.run import INFO_FILE, REFERENCE_FILE, ROWS_FILE
from worldatlas_core._io.runs.run_folder import new_info
from worldatlas_core.testing import render_clip

WIDTHS = {"fvd": 400, "video_mmd": 2048}


def write_rows(path, metric, count, seed, shift):
    source = np.random.default_rng(seed)
    scale = np.arange(1, WIDTHS[metric] + 1) ** -0.5
    template = wa.score(render_clip(frames=2, width=64, height=64), metrics=metric).rows[0]
    with path.open("w") as file:
        for number in range(count):
            details = {KEY: as_text((source.normal(size=len(scale)) + shift) * scale)}
            result = attrs.evolve(
                template.metrics[metric],
                eligibility_status="diagnostic",
                error=None,
                details=details,
            )
            name, content = f"{path.stem}_{number}", f"{seed} {number}"
            row = attrs.evolve(
                template, sample_id=name, video_sha256=content, metrics={metric: result}
            )
            file.write(to_json(row) + "\n")


def verdict(metric, count):
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("old", "new")]
        for seed, folder in enumerate(folders, start=1):
            folder.mkdir()
            write_rows(folder / ROWS_FILE, metric, count, seed, 0.1 * seed)
            write_rows(folder / REFERENCE_FILE, metric, count, 0, 0)
            info = new_info(model=folder.name, settings={metric: {}})
            (folder / INFO_FILE).write_text(to_json(info))
        command = [sys.executable, "-m", "worldatlas_core", "compare", "--fail-on-drop", *folders]
        start, job = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(job.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1, "the worse model was not found"
    print(
        f"{metric}, {count} a side: {used.ru_utime + used.ru_stime:.1f} CPU s, "
        f"{time.perf_counter() - start:.1f} s, {used.ru_maxrss / 1e6:.2f} GB",
        flush=True,
    )


def extraction(videos):
    """The plain loop reads the same frames, and skips the predictor too."""
    import av
    import cv2
    import torch
    from transformers import VJEPA2Model

    from worldatlas_distribution._backends.vjepa2 import Vjepa2

    def ours(paths):
        run = wa.score(
            paths[1:], reference=paths[0], metrics="video_mmd", settings={"run.cache": False}
        )
        assert all(row.metrics["video_mmd"].measured for row in (*run.rows, *run.reference))

    @torch.inference_mode()
    def plain(paths):
        for path in paths:
            with av.open(str(path)) as file:
                frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
            taken = np.linspace(0, len(frames) - 1, 16).round().astype(int)
            clip = torch.tensor(np.stack([cv2.resize(frames[n], (160, 160)) for n in taken]))
            network(clip.permute(0, 3, 1, 2)[None] / 255, skip_predictor=True)

    network = VJEPA2Model.from_pretrained(Vjepa2().folder, crop_size=160).eval()
    ours(videos[:2])  # It loads the network.
    for run in (ours, plain):
        start = time.process_time()
        run(videos)
        print(f"{run.__name__}: {(time.process_time() - start) / len(videos):.1f} CPU s a video")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[2048, 20480])
    parser.add_argument("--extract", type=Path, nargs="+", help="Two or more videos.")
    arguments = parser.parse_args()
    if arguments.extract:
        extraction(arguments.extract)
        return
    for count in arguments.counts:
        for metric in WIDTHS:
            verdict(metric, count)


if __name__ == "__main__":
    main()
