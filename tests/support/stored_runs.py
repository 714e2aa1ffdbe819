"""Writes run folders with chosen numbers, for tests of what reads them."""

import json
from pathlib import Path

CONFORMANCE = Path(__file__).parent.parent / "conformance" / "results"
AEPE = "optical_flow_aepe"
ROWS = "per_sample_scores.jsonl"

EMBEDDED = {"backend": "dis", "eligibility_status": "diagnostic", "variant": "dis 1"}


def aepe(raw, **fields):
    result = {
        "raw": raw,
        "normalized": max(1 - raw / 1.192, 0),
        "backend": "sea_raft",
        "policy": "mean",
        "eligibility_status": "official",
        "details": {},
    }
    return {AEPE: result | fields}


def trajan(raw, **fields):
    result = {"raw": raw, "normalized": raw, "backend": "trajan", "policy": "average_jaccard"}
    return {"trajan": result | fields}


def pose_gt(rotation, translation, **fields):
    result = {
        "raw": {"rotation_error": rotation, "translation_error": translation},
        "normalized": (max(1 - rotation / 15, 0) * max(1 - translation / 0.5, 0)) ** 0.5,
        "backend": "megasam",
        "policy": "pose_gt",
        "details": {"warnings": ["provisional_ranges"]},
    }
    return {"camera_error": result | fields}


def strict(raw, **details):
    made = {"backend": "proxy", "policy": "strict", "eligibility_status": "diagnostic"}
    return trajan(float(raw), details=details, **made)


def rot_err(raw, **details):
    """An error in a unit, which is a sum over frames."""
    made = {"backend": "file", "policy": "cami2v", "eligibility_status": "diagnostic"}
    return {"rot_err": {"raw": float(raw), "details": details, **made}}


def failure(metric, error):
    return {metric: {"backend": "any", "eligibility_status": "failed", "error": error}}


def video(width=64, height=48, fps=16, frames=8, **window):
    sizes = {"width": width, "height": height, "fps": fps}
    return sizes | {"frame_count": frames, "source_frame_count": frames} | window


def rows(results, **fields):
    """A row for each video's results, with the ids v000, v001 and so on."""
    return [
        {"sample_id": f"v{index:03d}", "metrics": metrics, **fields}
        for index, metrics in enumerate(results)
    ]


def write_run(folder, content, **info):
    """Write rows and, if anything is given for it, `run.json`."""
    folder.mkdir(parents=True)
    (folder / ROWS).write_text("".join(f"{json.dumps(row)}\n" for row in content))
    if info:
        (folder / "run.json").write_text(json.dumps({"format_version": 1, **info}))
    return folder


def trajan_run(folder, scores, **info):
    return write_run(folder, rows(trajan(float(score)) for score in scores), **info)
