"""Temporal flickering: the mean absolute difference between consecutive frames."""

from collections.abc import Iterator
from itertools import pairwise

import attrs
import numpy as np

import worldatlas_core as wa

worldatlas_hook_version = 1


@attrs.frozen
class Differences(wa.Evidence):
    per_pair: list[float]


class Pixels(wa.Backend[Differences]):
    metric, name = "temporal_flickering", "pixels"

    def measure(self, frames: Iterator[wa.Frame], context: wa.Context) -> Differences:
        return Differences([np.abs(a.astype(np.int16) - b).mean() for a, b in pairwise(frames)])


class Mean(wa.Policy[Differences, None]):
    metric, name, normalization = "temporal_flickering", "mean", "linear"

    def score(self, evidence: Differences, request: None, video: wa.VideoInfo) -> wa.Score:
        return wa.Score(float(np.mean(evidence.per_pair)), details={"per_pair": evidence.per_pair})


METRIC = wa.Metric(
    name="temporal_flickering",
    summary="How much pixels change from one frame to the next.",
    evidence=Differences,
    backends={"embedded": "pixels"},
    policy="mean",
    defaults={"error_range": (0, 255)},
)

worldatlas_metrics = wa.hookimpl(lambda: [METRIC])
worldatlas_backends = wa.hookimpl(lambda: [Pixels])
worldatlas_policies = wa.hookimpl(lambda: [Mean])
