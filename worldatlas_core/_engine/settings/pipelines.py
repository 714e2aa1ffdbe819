"""A metric with the configured component of each stage."""

from collections.abc import Mapping
from typing import Any

import attrs

from ..._contract.components import settings_of
from ..._contract.stages import Aggregation, Backend, Metric, Normalization, Policy, Preprocessor

STAGES = ("preprocess", "backend", "policy", "normalization", "aggregation")


@attrs.frozen(kw_only=True)
class Instrument:
    """How one kind of evidence is measured."""

    owner: Metric
    """The metric that defines the kind, and whose table configures it."""
    preprocess: Preprocessor
    backend: Backend[Any]
    published_weights: bool
    """The user's word that the checkpoints are the published ones."""
    changes: Mapping[str, Any]
    """The settings that bear on the numbers and differ from the protocol's."""


@attrs.frozen(kw_only=True)
class Pipeline:
    """All that leads from a video to one metric's number."""

    metric: Metric
    instruments: tuple[Instrument, ...]
    """That of the metric's own evidence, then those of its policy's `also_reads`."""
    motion: Instrument | None
    """Set if the amount of motion stands beside the score."""
    policy: Policy[Any, Any]
    normalization: Normalization
    aggregation: Aggregation
    changes: Mapping[str, Mapping[str, Any]]
    """As for an instrument, for each of the three stages above."""

    @property
    def preprocess(self) -> Preprocessor:
        return self.instruments[0].preprocess

    @property
    def backend(self) -> Backend[Any]:
        return self.instruments[0].backend

    def settings(self) -> dict[str, Any]:
        """The metric's table in full."""
        table: dict[str, Any] = {stage: getattr(self, stage).name for stage in STAGES}
        for stage in STAGES:
            table |= settings_of(getattr(self, stage), operational=True)
        return table | {"published_weights": self.instruments[0].published_weights}


def normalizes(metric: Metric, policy_default: str, chosen: Normalization) -> bool:
    """Whether there is a score from 0 to 1. Choosing a normalization gives any metric one."""
    return metric.scores or chosen.name != policy_default
