"""How a score was made, which decides what it may be averaged and ranked with."""

import functools
from collections.abc import Mapping
from typing import Any, Literal, Self

import attrs

from ..._contract.components import settings_of
from ..._contract.evidence import Motion
from ..._contract.results import Result
from ..._contract.stages import Aggregation, Metric, Normalization, Policy
from ..._engine.registry import Registry
from ..._engine.settings import Config
from ..._engine.stages.normalize import normalizes
from ..._io.notices import log
from ..._io.plain_data import to_json
from .headings import heading, on_the_leaderboard
from .model_runs import ModelRun


@attrs.frozen(kw_only=True)
class Method:
    """Scores of one suite and metric belong together only if their methods are equal."""

    backend: str
    policy: str
    normalization: str
    aggregation: str
    status: str
    variant: str = ""
    """Versions, weights and changed settings, of the measurement and of what follows it."""
    title: str = attrs.field(default="", eq=False)
    """What heads its scores, which follows from the rest."""

    unofficial: bool = attrs.field(default=False, eq=False)
    """Whether it is diagnostic, and the published leaderboard has the metric."""

    def titled(self, metric: Metric, registry: Registry) -> Self:
        unofficial = self.status == "diagnostic" and on_the_leaderboard(metric.name, registry)
        return attrs.evolve(self, title=heading(metric, registry, self), unofficial=unofficial)

    def __str__(self) -> str:
        parts = f"backend {self.backend}, policy {self.policy}, normalization {self.normalization}"
        if self.aggregation != "mean":
            parts += f", aggregation {self.aggregation}"
        return f"{parts}, {self.status}" + (f" ({self.variant})" if self.variant else "")


@attrs.frozen(eq=False, kw_only=True)
class Scale:
    """The configured stages that lead from one policy's raw measurements to a cell."""

    metric: Metric
    policy: type[Policy[Any, Any]]
    normalization: Normalization
    seeds: Literal["mean", "best"]
    aggregation: Aggregation
    changes: Mapping[str, Any]
    """Their settings that differ from the protocol's."""
    caveat_codes: frozenset[str]
    """Stored warnings that speak of a normalization, and so may no longer hold."""

    @functools.cached_property
    def normalizes(self) -> bool:
        """Whether videos get a score from 0 to 1, rather than keep their raw value."""
        return normalizes(self.metric, self.policy.normalization, self.normalization)

    @property
    def ranked(self) -> bool:
        return self.normalizes or self.metric.ranked

    @functools.cached_property
    def unit(self) -> str | None:
        """None for scores out of 100."""
        return None if self.normalizes else self.metric.unit

    @property
    def lower_is_better(self) -> bool:
        return not self.normalizes and self.metric.lower_is_better

    @property
    def factor(self) -> int:
        """From a video's value to the number that is shown."""
        return 100 if self.normalizes else 1

    @property
    def sign(self) -> int:
        """Times a value, the larger is the better."""
        return -1 if self.lower_is_better else 1

    @property
    def rewards_stillness(self) -> bool:
        """Whether stillness flatters the metric, and the policy does not look at the motion."""
        return self.metric.flattered_by_stillness and Motion.KIND not in self.policy.also_reads

    @property
    def formula(self) -> str:
        if not self.normalizes:
            return "raw"
        return self.normalization.formula.format(**settings_of(self.normalization))

    def method(self, backend: str, variant: str, status: str) -> Method:
        """The method of results that were stored with this backend, variant and status."""
        standard = (
            not self.changes
            and self.seeds == "mean"
            and self.normalization.name == self.policy.normalization
            and self.aggregation.name == "mean"
        )
        changes = [f"{key}={to_json(value)}" for key, value in sorted(self.changes.items())]
        changes += ["seeds=best"] * (self.seeds == "best")
        return Method(
            backend=backend,
            policy=self.policy.name,
            normalization=self.normalization.name,
            aggregation=self.aggregation.name,
            status=status if standard else "diagnostic",
            variant=" ".join(filter(None, [variant, *changes])),
        )


class Scales:
    """Finds the policy of stored results, and the scale that the settings give it."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._policies: dict[str, dict[str, type[Policy[Any, Any]]]] = {
            name: config.registry.choices("policy", name) for name in config.registry.metrics
        }
        self._scales: dict[tuple[str, str, str], Scale] = {}

    def recognized_policy(self, metric: Metric, result: Result) -> str | None:
        """That of a result of the upstream benchmark, which names none."""
        policies = self._policies[metric.name]
        if metric.policy in policies and policies[metric.policy].recognizes(result):
            return metric.policy
        return next((name for name, cls in policies.items() if cls.recognizes(result)), None)

    def find(self, metric: Metric, policy_name: str, source: ModelRun) -> Scale | None:
        """The scale of a policy, or None if that is not installed."""
        stored = (source.info.get("settings") or {}).get(metric.name) or {}
        seeds = self.config.seeds(metric, "best" if stored.get("seeds") == "best" else "mean")
        key = (metric.name, policy_name, seeds)
        if key not in self._scales:
            policy = self._policies[metric.name].get(policy_name)
            if policy is None:
                return None
            self._scales[key] = self._build(metric, policy, seeds)
        return self._scales[key]

    def _build(
        self, metric: Metric, policy: type[Policy[Any, Any]], seeds: Literal["mean", "best"]
    ) -> Scale:
        config = self.config
        normalization = config.component("normalization", metric, policy.normalization)
        if not normalization.fits(policy, metric):
            log.warning(
                "The normalization `%s` cannot read %s under the policy `%s`, which keeps its own.",
                *(normalization.name, metric.name, policy.name),
            )
            normalization = config.registry.component(
                "normalization", policy.normalization, metric.name
            )()
        aggregation = config.component("aggregation", metric, "mean")
        stock = [cls() for cls in config.registry.choices("normalization", metric.name).values()]
        return Scale(
            metric=metric,
            policy=policy,
            normalization=normalization,
            seeds=seeds,
            aggregation=aggregation,
            changes=config.changes("normalization", metric, normalization)
            | config.changes("aggregation", metric, aggregation),
            caveat_codes=frozenset(code for one in stock for code in one.caveats()),
        )
