"""A metric whose audit can be worked out by hand: the less brightness changes, the better."""

import attrs
import numpy as np

import worldatlas_core as wa

worldatlas_hook_version = 1

SEEN = []
"""What the policy was given, for each version of each clip."""


@attrs.frozen(eq=False)
class Levels(wa.Evidence):
    levels: np.ndarray


@attrs.frozen
class Meter(wa.Backend):
    metric = "calm"
    name = "meter"

    needs_motion: bool = False

    def inputs(self, sample):
        return {"id": sample.id, "lens": sample.fields.get("lens")}

    def measure(self, frames, context):
        levels = np.array([frame.mean() for frame in frames])
        if self.needs_motion and not np.ptp(levels):
            raise wa.SampleError("nothing moves")
        return Levels(levels)


class Calm(wa.Policy):
    metric = "calm"
    name = "calm"

    def request(self, sample):
        return [sample.id, str(sample.path), sample.items("camera_path")]

    def score(self, evidence, request, video):
        SEEN.append((request, video, evidence.levels.tolist()))
        return wa.Score(1 - np.abs(np.diff(evidence.levels)).mean() / 40)


class Ends(wa.Policy):
    metric = "ends"
    name = "ends"

    def score(self, evidence, request, video):
        return wa.Score({"first": evidence.levels[0], "last": evidence.levels[-1]})


@wa.hookimpl
def worldatlas_metrics():
    common = {"summary": "For the audit's tests.", "evidence": Levels}
    yield wa.Metric(name="calm", backends={"embedded": "meter"}, policy="calm", **common)
    yield wa.Metric(name="ends", evidence_from="calm", policy="ends", ranked=False, **common)


@wa.hookimpl
def worldatlas_backends():
    return [Meter]


@wa.hookimpl
def worldatlas_policies():
    return [Calm, Ends]
