"""What a column is called. A published name stands only over the published method's numbers."""

import re
from typing import Protocol

from ..._contract.components import init_fields
from ..._contract.stages import Metric
from ..._engine.registry import Registry

_OTHER_WEIGHTS = re.compile(r"(?:^|, )weights [0-9a-f]+\b")
"""How a variant says that a checkpoint was not the published one."""


class MadeBy(Protocol):
    """A result, or the method of many."""

    @property
    def backend(self) -> str: ...
    @property
    def policy(self) -> str | None: ...
    @property
    def normalization(self) -> str | None: ...
    @property
    def variant(self) -> str: ...


def on_the_leaderboard(metric: str, registry: Registry) -> bool:
    """Whether the benchmark has a way of its own to score it."""
    return any(policy.reference for policy in registry.choices("policy", metric).values())


def heading(metric: Metric, registry: Registry, made: MadeBy) -> str:
    """The published name if this method is the published one, and else the metric's plain words."""
    plain = metric.title or metric.name
    formula = registry.choices("policy", metric.name).get(made.policy or metric.policy)
    if formula is None:
        return plain
    if made.normalization not in (None, formula.normalization):
        return plain if metric.scores else f"{plain} score"
    scale = registry.component("normalization", formula.normalization, metric.name)
    other_range = any(f" {key}=" in f" {made.variant}" for key in init_fields(scale))
    other_formula = not (formula.name == metric.policy or formula.reference)
    if other_range or other_formula or _OTHER_WEIGHTS.search(made.variant):
        return plain
    return metric.published.get(made.backend, plain)
