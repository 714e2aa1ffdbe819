"""A metric for the core's tests: mean brightness, from a backend that misbehaves on request.

A sample's field `act` names the misbehaviour. Each call of the backend is logged to the file
that BRIGHTNESS_LOG names, from whichever process.
"""

import os
import signal
import time
from pathlib import Path

import attrs
import numpy as np

import worldatlas_core as wa

worldatlas_hook_version = 1


def log(event):
    with Path(os.environ["BRIGHTNESS_LOG"]).open("a") as file:
        file.write(f"{event} {os.getpid()} {os.environ.get('CUDA_VISIBLE_DEVICES', '-')}\n")


@attrs.frozen(eq=False)
class Levels(wa.Evidence):
    levels: np.ndarray
    threads: str | None = None

    def arrays(self):
        return {"levels": self.levels}


@attrs.frozen
class Plain(wa.Backend):
    metric = "brightness"
    name = "plain"

    offset: float = 0.0
    pause: float = wa.operational(0.0)
    batch: int = wa.operational(1, validator=attrs.validators.ge(1))

    def load(self):
        log("load")

    def inputs(self, sample):
        return {"act": sample.fields.get("act"), "extra": sample.file("extra")}

    def measure(self, frames, context):
        log("measure")
        act = context.inputs["act"]
        if act == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        elif act == "hang":
            time.sleep(600)
        elif act == "exhaust":
            raise MemoryError
        elif act == "scribble":
            next(frames)[:] = 0
        elif act == "flaky" and not os.environ.get("BRIGHTNESS_MENDED"):
            raise wa.SampleError("not today")
        time.sleep(self.pause)
        levels = np.array([frame.mean() + self.offset for frame in frames])
        return Levels(levels * (np.nan if act == "nan" else 1), os.environ.get("OMP_NUM_THREADS"))


@attrs.frozen
class Weighted(Plain):
    name = "weighted"
    official = True
    colours = "opencv_4"

    checkpoint: Path | None = wa.operational(None)
    known_hash: str = wa.operational("")

    def check(self):
        return wa.Readiness(os.environ.get("BRIGHTNESS_DEVICE", "cpu"))

    def checkpoints(self, *, download):
        if self.checkpoint is None:
            raise wa.Unavailable("lamp.bin is missing", "Set brightness.checkpoint.")
        return [wa.Checkpoint("lamp", self.checkpoint, published_sha256=[self.known_hash])]

    def load(self):
        super().load()
        if self.checkpoint.read_bytes() == b"wrong":
            raise wa.Unavailable("the tensor `bulb` is missing", "Fetch the file again.")


@attrs.frozen
class Twin(Plain):
    name = "twin"

    twin_offset: float = 0.0

    def measure(self, frames, context):
        return Levels(super().measure(frames, context).levels + self.twin_offset)


class Average(wa.Policy):
    metric = "brightness"
    name = "average"
    normalization = "linear"
    reference = True

    def request(self, sample):
        return sample.items("camera_path")

    def score(self, evidence, request, video):
        details = {"levels": evidence.levels, "request": request, "threads": evidence.threads}
        return wa.Score(evidence.levels.mean(), details=details)


class Peak(Average):
    name = "peak"
    reference = False
    depends_on = ("size", "rate")

    def score(self, evidence, request, video):
        return wa.Score(evidence.levels.max())


class Spread(wa.Policy):
    metric = "brightness_spread"
    name = "spread"

    def score(self, evidence, request, video):
        return wa.Score(np.ptp(evidence.levels))


@wa.hookimpl
def worldatlas_metrics():
    yield wa.Metric(
        name="brightness",
        summary="How bright the frames are.",
        evidence=Levels,
        backends={"embedded": "plain", "official": "weighted"},
        policy="average",
        defaults={"error_range": (0, 200)},
        aliases=["luma"],
        suites=["image_static"],
        twins=wa.Twins(backends=("plain", "twin"), tolerance=0.5),
    )
    yield wa.Metric(
        name="brightness_spread",
        summary="How much the brightness varies.",
        evidence=Levels,
        evidence_from="brightness",
        policy="spread",
        ranked=False,
    )


@wa.hookimpl
def worldatlas_backends():
    return [Plain, Weighted, Twin]


@wa.hookimpl
def worldatlas_policies():
    return [Average, Peak, Spread]
