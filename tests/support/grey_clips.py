"""Tiny clips whose brightness is known, and manifests of them."""

import json

import numpy as np

from worldatlas_core.testing import write_video


def grey(*levels):
    return np.array([np.full((16, 24, 3), level) for level in levels], np.uint8)


def write_grey(path, level=50, frames=3):
    return write_video(path, grey(*[level] * frames), lossless=True)


def write_manifest(folder, *records):
    """A manifest with a clip for each record: s0 of brightness 10, s1 of 20, and so on."""
    lines = []
    for index, record in enumerate(records):
        write_grey(folder / f"s{index}.mp4", 10 * (index + 1))
        lines.append(json.dumps({"prediction_path": f"s{index}.mp4", **record}))
    (folder / "manifest.jsonl").write_text("\n".join(lines) + "\n")
    return folder / "manifest.jsonl"


def raws(run):
    return {row.sample_id: row.metrics["brightness"].raw for row in run.rows}
