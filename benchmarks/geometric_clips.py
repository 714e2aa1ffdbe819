"""Restores the clips of geometric_clips.jsonl, with their poses, from clones of their repositories.

A row's `frames` and `poses` are patterns of paths at its commit. `range` (start, stop, step) picks
from both, and `width` scales the frames. The poses are saved camera to world, in OpenCV's axes.
"""

import fnmatch
import io
import json
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

INDEX = Path(__file__).with_suffix(".jsonl")


def restore(clones: Path, out: Path) -> None:
    """Make the folder `out`, with an index.jsonl. A clone is at CLONES/OWNER+NAME/repo."""
    out.mkdir(parents=True)
    for clip in map(json.loads, INDEX.read_text(encoding="utf-8").splitlines()):
        source = Source(clones / clip["repo"].replace("/", "+") / "repo", clip["commit"])
        chosen = slice(*clip.get("range", [None]))
        names = source.names(clip["frames"])[chosen]
        video, poses = f"{clip['id']}.mp4", f"{clip['id']}.poses.npy"
        if clip["frames"].endswith(".mp4"):
            (out / video).write_bytes(source.read(names[0]))
        else:
            encode(map(source.read, names), clip.get("width"), out / video)
        text = b"\n".join(map(source.read, source.names(clip["poses"])[chosen])).decode()
        np.save(out / poses, read_poses(clip["format"], text, [Path(name) for name in names]))
        row = {
            "sample_id": clip["id"],
            "kind": "posed",
            "prediction_path": video,
            "gt_poses": poses,
        }
        with (out / "index.jsonl").open("a", encoding="utf-8") as index:
            print(json.dumps(row), file=index)


class Source:
    """The files of a repository at one commit."""

    def __init__(self, clone: Path, commit: str) -> None:
        self._git, self._commit = ["git", "-C", str(clone)], commit

    def names(self, pattern: str) -> list[str]:
        command = [*self._git, "ls-tree", "-r", "--name-only", self._commit]
        return fnmatch.filter(subprocess.check_output(command, text=True).splitlines(), pattern)

    def read(self, name: str) -> bytes:
        return subprocess.check_output([*self._git, "show", f"{self._commit}:{name}"])


def encode(images, width: int | None, target: Path) -> None:
    with av.open(str(target), "w") as sink:
        stream = sink.add_stream("libx264", rate=10, options={"crf": "12", "preset": "veryfast"})
        for index, data in enumerate(images):
            image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
            if width:
                size = width, 2 * round(width * image.shape[0] / image.shape[1] / 2)
                image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            sink.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        sink.mux(stream.encode())


def read_poses(layout: str, text: str, frames: list[Path]) -> np.ndarray:
    if layout == "nerf":
        listed = json.loads(text)["frames"]
        by_name = {Path(one["file_path"]).name: one["transform_matrix"] for one in listed}
        return np.array([by_name[frame.name] for frame in frames]) @ np.diag([1, -1, -1, 1])
    rows = np.loadtxt(io.StringIO(text), skiprows=int(layout == "re10k"))
    if layout == "re10k":
        return np.linalg.inv(padded(rows[:, 7:].reshape(-1, 3, 4)))
    if layout == "matrices":
        return padded(rows.reshape(len(frames), -1, 4)[:, :3])
    if layout == "tum_by_time":  # An image is named by its time, and poses come at 100 Hz.
        rows = rows[[np.abs(rows[:, 0] - float(frame.stem)).argmin() for frame in frames]]
    return padded(np.dstack([Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]]))


def padded(poses: np.ndarray) -> np.ndarray:
    return np.concatenate([poses, np.tile([0, 0, 0, 1], (len(poses), 1, 1))], axis=1)
