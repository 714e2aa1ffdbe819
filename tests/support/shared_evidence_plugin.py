"""Metrics that read the evidence of `brightness`, of their own backend, and of an absent plugin."""

from pathlib import Path

import attrs
import numpy as np
from brightness_plugin import Levels, Plain, log

import worldatlas_core as wa

worldatlas_hook_version = 1


@attrs.frozen(eq=False)
class Pace(wa.Evidence):
    fps: float | None
    note: str = ""


@attrs.frozen(eq=False)
class RichLevels(Levels):
    peak: float = 0.0


class Clock(wa.Backend):
    metric = "glow"
    name = "clock"
    needs_gpu = True

    def load(self):
        log("wind")

    def close(self):
        log("close")

    def inputs(self, sample):
        return {"notes": sample.file("notes"), "count": sample.fields.get("count")}

    def frames_without_video(self, inputs):
        return inputs["count"]

    def measure(self, frames, context):
        notes: Path | None = context.inputs["notes"]
        return Pace(context.fps, (notes / "a.txt").read_text() if notes else "")


class Rich(Plain):
    name = "rich"

    def measure(self, frames, context):
        levels = super().measure(frames, context).levels
        return RichLevels(levels, peak=float(levels.max()))


class Fussy(Plain):
    name = "fussy"
    loaded = False

    def load(self):
        self.__dict__["loaded"] = True

    def measure(self, frames, context):
        assert self.loaded
        return super().measure(frames, context)


@attrs.frozen
class Glow(wa.Policy):
    metric = "glow"
    name = "glow"
    also_reads = {"brightness": "brightness-plugin"}  # noqa: RUF012
    inherits = ("offset",)

    offset: float = 0.0

    def score(self, evidence, request, video):
        details = {"fps": evidence[Pace].fps, "note": evidence[Pace].note, "offset": self.offset}
        details["peak"] = getattr(evidence[Levels], "peak", None)
        return wa.Score(evidence[Levels].levels.mean(), details=details, advice=["Dim the lamp."])


class Count(wa.Policy):
    metric = "glow"
    name = "count"

    def score(self, evidence, request, video):
        return wa.Score(video.frame_count)


class Orphan(wa.Policy):
    metric = "orphan"
    name = "orphan"
    also_reads = {"depth": "worldatlas-depth"}  # noqa: RUF012

    def score(self, evidence, request, video):
        return wa.Score(1.0)


class Darkest(wa.Aggregation):
    name = "lowest"

    def aggregate(self, scores):
        return float(np.min(scores))


@wa.hookimpl
def worldatlas_metrics():
    common = {"summary": "For tests.", "only_when_named": True}
    yield wa.Metric(
        name="glow",
        evidence=Pace,
        backends={"embedded": "clock"},
        policy="glow",
        unit="levels",
        lower_is_better=True,
        **common,
    )
    yield wa.Metric(name="orphan", evidence=Pace, evidence_from="glow", policy="orphan", **common)


@wa.hookimpl
def worldatlas_backends():
    return [Clock, Rich, Fussy]


@wa.hookimpl
def worldatlas_policies():
    return [Glow, Count, Orphan]


@wa.hookimpl
def worldatlas_aggregations():
    return [Darkest]
