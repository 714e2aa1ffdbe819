"""MegaSAM (Li et al., 2025), the benchmark's estimator, as its public repository has it."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from worldatlas_core import Backend, Checkpoint, Context, Frame, Readiness, operational

from .._evidence import METRIC, CameraPoses
from .checkout import Checkout, Job, RunsCheckout, start_job

_RELATIVE_DEPTH = "Depth-Anything/run_videos.py"
_METRIC_DEPTH = "UniDepth/scripts/demo_mega-sam.py"
_TRACKER = "camera_tracking_scripts/test_demo.py"
_LOCAL_DINOV2 = "torchhub/facebookresearch_dinov2_main"
_SUBMODULE = "base/droid_slam/droid.py"

MODULES = (
    *("torch", "torchvision", "numpy", "cv2", "imageio", "PIL", "tqdm"),
    *("einops", "huggingface_hub", "matplotlib", "scipy", "timm", "wandb"),
    *("xformers.components.attention", "torch_scatter", "lietorch", "droid_backends"),
)
"""What the three scripts import, themselves or through UniDepth and the tracker's submodule."""

_DEPTH_WEIGHTS = "Depth-Anything/checkpoints/depth_anything_vitl14.pth"
_DEPTH_WEIGHTS_URL = (
    "https://huggingface.co/spaces/LiheYoung/Depth-Anything/resolve/main"
    "/checkpoints/depth_anything_vitl14.pth"
)
_DEPTH_WEIGHTS_SHA256 = "6c6a383e33e51c5fdfbf31e7ebcda943973a9e6a1cbef1564afe58d7f2e8fe63"
_TRACKER_WEIGHTS = "checkpoints/megasam_final.pth"
_TRACKER_WEIGHTS_BLOB = "750ba60eb19054829263f03163d96120e28134c4"
"""The file's git object id in mega-sam/mega-sam at c2e0099."""


@attrs.frozen
class MegaSam(RunsCheckout, Backend[CameraPoses]):
    """Runs Depth-Anything, UniDepth and the tracker, one after the other."""

    name = "megasam"
    version = "2"
    metric = METRIC
    official = True
    colours = "tagged"  # The benchmark extracts its frames with the ffmpeg command.

    megasam_root: Path | None = operational(None)
    megasam_python: Path | None = operational(None)

    def _checkout(self) -> Checkout:
        return Checkout.find(
            "MegaSAM",
            self.name,
            self.megasam_root,
            self.megasam_python,
            self.device,
            "UniDepth",
            ".",
        )

    def check(self) -> Readiness:
        checkout = self._checkout()
        for script in (_RELATIVE_DEPTH, _METRIC_DEPTH, _TRACKER, _SUBMODULE):
            checkout.require(script)
        return checkout.readiness(MODULES)

    def checkpoints(self, *, download: bool) -> Sequence[Checkpoint]:
        checkout = self._checkout()
        depth = checkout.require(_DEPTH_WEIGHTS, f"Download it from {_DEPTH_WEIGHTS_URL}")
        tracker = checkout.require(_TRACKER_WEIGHTS)
        return [
            Checkpoint(depth.name, depth, published_sha256=[_DEPTH_WEIGHTS_SHA256]),
            Checkpoint(tracker.name, tracker, from_source=_blob(tracker) == _TRACKER_WEIGHTS_BLOB),
        ]

    def measure(self, frames: Iterator[Frame], context: Context) -> CameraPoses:
        checkout = self._checkout()
        # The tracker writes inside the checkout, which other workers and jobs share.
        scene = f"worldatlas_{uuid.uuid4().hex}"
        reconstruction = checkout.root / "reconstructions" / scene
        try:
            with start_job(checkout, frames, context, self.time_limit) as job:
                _reconstruct(job, scene)
                trajectory = job.read_poses(reconstruction / "poses.npy", "world_to_camera")
        finally:
            shutil.rmtree(reconstruction, ignore_errors=True)
            (checkout.root / "outputs" / f"{scene}_droid.npz").unlink(missing_ok=True)
        return CameraPoses(poses=trajectory.poses)


def _reconstruct(job: Job, scene: str) -> None:
    root = job.checkout.root
    relative, metric = job.scratch / "relative_depth", job.scratch / "metric_depth"
    job.run(
        root / _RELATIVE_DEPTH,
        *("--encoder", "vitl"),
        *("--load-from", root / _DEPTH_WEIGHTS),
        *("--img-path", job.frames),
        *("--outdir", relative / scene),
        *(["--localhub"] if (root / _LOCAL_DINOV2).is_dir() else []),
        done=0.1,
    )
    job.run(
        root / _METRIC_DEPTH,
        *("--scene-name", scene),
        *("--img-path", job.frames),
        *("--outdir", metric),
        done=0.3,
    )
    job.run(
        root / _TRACKER,
        *("--datapath", job.frames),
        *("--weights", root / _TRACKER_WEIGHTS),
        *("--scene_name", scene),
        *("--mono_depth_path", relative),
        *("--metric_depth_path", metric),
        "--disable_vis",
        done=0.5,
    )


def _blob(path: Path) -> str:
    """The id that git gives a file."""
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()
