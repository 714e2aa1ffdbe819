"""Accuracy and CPU time of the `geometric` backend beside COLMAP, on clips with known poses.

FOOTAGE has an index.jsonl whose rows of kind `posed` name a clip and its `gt_poses`. Neither side
is told the intrinsics. COLMAP (pip install pycolmap==4.2.*) runs its default sequential pipeline,
with one camera for all frames, and is judged on the frames of its largest model. The time of
`geometric` is that of a whole `score` call, decoding included; COLMAP's starts from PNG files.

geometric_clips.jsonl names clips that `geometric` was not developed on. `--restore CLONES` first
makes FOOTAGE from them. CLONES has a clone of each repository at OWNER+NAME/repo.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from geometric_clips import restore

import worldatlas_core

sys.path.insert(0, str(Path(__file__).parent.parent / "plugins/camera_error/tests/support"))
from path_accuracy import position_error, rotation_error


def geometric(video: Path, folder: Path) -> tuple[dict[int, np.ndarray], float, str]:
    """Camera-to-world poses by frame, the CPU seconds that they took, and any doubt."""
    start = time.process_time()
    run = worldatlas_core.score(
        video,
        metrics=["camera_error"],
        settings={"run.cache": False},
        camera_path=["fixed"],
        out=folder,
    )
    seconds = time.process_time() - start
    result = run.rows[0].metrics["camera_error"]
    if not result.measured:
        return {}, seconds, result.error
    poses = dict(enumerate(np.load(folder / result.details["poses_file"])))
    doubted = sum(last + 1 - first for first, last in result.details["unreliable_frames"])
    return poses, seconds, f"{doubted} frames in doubt" if doubted else ""


def colmap(video: Path, folder: Path) -> tuple[dict[int, np.ndarray], float, str]:
    import pycolmap

    pycolmap.logging.minloglevel = 3
    images, database = folder / "images", folder / "database.db"
    images.mkdir()
    with av.open(video) as container:
        for index, frame in enumerate(container.decode(video=0)):
            cv2.imwrite(str(images / f"{index:06}.png"), frame.to_ndarray(format="bgr24"))
    start = time.process_time()
    pycolmap.extract_features(database, images, camera_mode=pycolmap.CameraMode.SINGLE)
    pycolmap.match_sequential(database)
    models = pycolmap.incremental_mapping(database, images, folder / "models")
    seconds = time.process_time() - start
    placed = [[i for i in model.images.values() if i.has_pose] for model in models.values()]
    poses = {
        int(Path(image.name).stem): np.r_[image.cam_from_world().inverse().matrix(), [[0, 0, 0, 1]]]
        for image in max(placed, key=len, default=[])
    }
    return poses, seconds, ""


def accuracy(found: dict[int, np.ndarray], true: np.ndarray) -> str:
    frames = sorted(found)
    text = f"{len(frames):4}/{len(true):<4} frames"
    if len(frames) < 3:
        return text
    pair = np.array([found[frame] for frame in frames]), true[frames]
    return f"{text} {rotation_error(*pair):6.2f} degrees {position_error(*pair):6.2f}% of the path"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("footage", type=Path, metavar="FOOTAGE")
    parser.add_argument("--clips", nargs="+", metavar="ID", help="only these (default: all)")
    parser.add_argument("--skip-colmap", action="store_true", help="run `geometric` alone")
    parser.add_argument("--restore", type=Path, metavar="CLONES", help="make FOOTAGE first")
    arguments = parser.parse_args()
    if arguments.restore:
        if arguments.footage.exists():
            parser.error(f"{arguments.footage} exists: name a new folder, or leave out --restore")
        restore(arguments.restore, arguments.footage)
    lines = (arguments.footage / "index.jsonl").read_text(encoding="utf-8-sig").splitlines()
    rows = [json.loads(line) for line in lines if line.strip()]
    posed = {row["sample_id"]: row for row in rows if row.get("kind") == "posed"}
    if unknown := set(arguments.clips or ()) - set(posed):
        parser.error(f"no posed clip {', '.join(sorted(unknown))}; there are {', '.join(posed)}")

    totals = dict.fromkeys([geometric] if arguments.skip_colmap else [geometric, colmap], 0.0)
    for name in arguments.clips or posed:
        true = np.load(arguments.footage / posed[name]["gt_poses"])
        for method in totals:
            with tempfile.TemporaryDirectory() as folder:
                video = arguments.footage / posed[name]["prediction_path"]
                found, seconds, doubt = method(video, Path(folder))
            totals[method] += seconds
            line = f"{name:18} {method.__name__:10} {seconds:7.1f} CPU s {accuracy(found, true)}"
            print(line, doubt, flush=True)
    if colmap in totals:
        print(f"COLMAP takes {totals[colmap] / totals[geometric]:.1f} times the CPU time")


if __name__ == "__main__":
    main()
