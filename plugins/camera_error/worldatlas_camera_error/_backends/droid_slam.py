"""DROID-SLAM (Teed and Deng, 2021), with the benchmark's settings."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import attrs

from worldatlas_core import Backend, Checkpoint, Context, Frame, Readiness, operational

from .._evidence import METRIC, CameraPoses
from .._intrinsics import ReadsIntrinsics, lens_of
from .._settings import positive
from .checkout import Checkout, RunsCheckout, start_job
from .file import as_evidence

_DRIVER = Path(__file__).with_name("droid_driver") / "track.py"
_WEIGHTS_REMEDY = "Run tools/download_model.sh in the checkout."
_BUILD_REMEDY = "Install its extensions with `pip install --no-build-isolation`. "


@attrs.frozen
class DroidSlam(RunsCheckout, ReadsIntrinsics, Backend[CameraPoses]):
    """Not official: the benchmark changes the axes of these poses wrongly, and this does not."""

    name = "droid_slam"
    metric = METRIC
    needs_gpu = True

    droid_slam_root: Path | None = operational(None)
    droid_slam_python: Path | None = operational(None)
    pose_scale: float | None = attrs.field(default=None, validator=positive)

    def _checkout(self) -> Checkout:
        return Checkout.find(
            "DROID-SLAM",
            self.name,
            self.droid_slam_root,
            self.droid_slam_python,
            self.device,
            "droid_slam",
        )

    def check(self) -> Readiness:
        checkout = self._checkout()
        checkout.require("droid_slam/droid.py")
        return checkout.readiness(
            ("torch", "torch_scatter", "lietorch", "droid_backends"), _BUILD_REMEDY
        )

    def checkpoints(self, *, download: bool) -> Sequence[Checkpoint]:
        return [Checkpoint("droid.pth", self._checkout().require("droid.pth", _WEIGHTS_REMEDY))]

    def measure(self, frames: Iterator[Frame], context: Context) -> CameraPoses:
        checkout, first = self._checkout(), next(frames)
        lens = lens_of(context)
        given = lens.at(first.shape[1], first.shape[0]) if lens else []
        intrinsics = [repr(value) for value in given]
        details: dict[str, object] = (
            {"intrinsics": given, "intrinsics_source": "given"} if given else {}
        )
        with start_job(checkout, chain([first], frames), context, self.time_limit) as job:
            result = job.scratch / "trajectory.npy"
            job.run(_DRIVER, job.frames, checkout.root / "droid.pth", result, *intrinsics, done=0.1)
            return as_evidence(job.read_poses(result, "camera_to_world"), self.pose_scale, details)
