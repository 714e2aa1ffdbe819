"""Checks settings against the installed plugins, and builds the components they choose."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import attrs
from attrs.validators import ge, gt, optional

from ..._contract.components import Component, init_fields, settings_of
from ..._contract.errors import UsageError, describe, unknown
from ..._contract.evidence import Motion
from ..._contract.executors import Executor
from ..._contract.samples import FrameWindow
from ..._contract.stages import Kind, Metric, Policy
from ..._io.notices import log
from ..plans import STAGES, EvidencePlan, MetricPlan
from ..registry import EVIDENCE_STAGES, Registry
from .assignments import Setting, flatten, read_file
from .conversion import configure, convert

Workers: TypeAlias = int | Literal["auto"] | None
"""A number of processes, as many as the machine has room for, or none but this one."""

_BENCHMARK = "benchmark"
"""The set of each metric's own policy. Any other set is the policies that have its name."""
_PROFILES = {"embedded": "strict", "official": _BENCHMARK}
"""Each with the policies that it takes unless others are named."""
_CORE_TABLES = ("frames", "run", "calibration")
_ONLY_PAIRED = "The installed metrics need ground truth: give --gt-videos, or the field `gt_video`."


@attrs.frozen
class RunOptions:
    """The table `run`, apart from the executor's own settings. None of it changes a number."""

    executor: str | None = None
    workers: int | None = attrs.field(default=None, validator=optional(ge(1)))
    timeout: float = attrs.field(default=900.0, validator=gt(0))
    cache: bool = True
    cache_gb: float = attrs.field(default=10.0, validator=gt(0))

    @property
    def cache_bytes(self) -> float:
        return self.cache_gb * 1e9 if self.cache else 0


@attrs.frozen
class _KindOptions:
    """The keys of the table of a kind of evidence that belong to no component."""

    preprocess: str | None = None
    backend: str | None = None
    published_weights: bool = False


@attrs.frozen
class _MetricOptions(_KindOptions):
    """Those of a metric's table, which may also say how its evidence is measured."""

    policy: str | None = None
    normalization: str | None = None
    aggregation: str | None = None
    seeds: Literal["mean", "best"] | None = None


class Config:
    """Settings from a profile, then a file, then overrides. All are checked on creation."""

    def __init__(
        self,
        profile: str | None = None,
        file: Path | str | None = None,
        overrides: Mapping[str, Any] | None = None,
        policies: str | None = None,
        workers: Workers = None,
    ) -> None:
        self.registry = Registry.load()
        given = [*(read_file(Path(file)) if file else {}).items(), *flatten(overrides or {})]
        self._in_process = workers is None
        count = None if workers == "auto" else workers
        options = {"profile": profile, "policies": policies, "run.workers": count}
        given += flatten({key: value for key, value in options.items() if value is not None})
        self._named: dict[str, str] = {}
        self._tables: dict[str, dict[str, Setting]] = {name: {} for name in _CORE_TABLES}
        for key, setting in given:
            self._take(key, setting)
        self.profile = self._named.get("profile", "embedded")
        self.policies = self._named.get("policies", _PROFILES[self.profile])
        self._check_table("frames", [FrameWindow])
        self._check_table("run", [RunOptions, *self.registry.choices("executor").values()])
        self.frames = configure(FrameWindow, "frames", self._tables["frames"])
        for name in self._tables.keys() - _CORE_TABLES:
            owner = self.registry.metrics.get(name) or self.registry.kinds[name]
            if isinstance(owner, Kind) or not self.fault(owner):
                self._check(owner)
        self.run = configure(RunOptions, "run", self._tables["run"])
        self.calibration = {key: item.value for key, item in self._tables["calibration"].items()}
        """Where calibrated ranges came from. It is recorded with a run and not interpreted."""

    def with_settings(self, overrides: Mapping[str, Any]) -> "Config":
        """A copy with further overrides for metrics."""
        other = copy.copy(self)
        other._tables = {name: dict(table) for name, table in self._tables.items()}
        for key, setting in flatten(overrides):
            other._take(key, setting)
        return other

    def executor(self) -> Executor:
        in_process = self._in_process and not self.run.workers
        name = self.run.executor or ("in_process" if in_process else "processes")
        cls: type[Executor] = self.registry.component("executor", name)
        return configure(cls, "run", self._tables["run"])

    def seeds(
        self, metric: Metric, default: Literal["mean", "best"] = "mean"
    ) -> Literal["mean", "best"]:
        """How the videos of one case become its value."""
        return (
            configure(_MetricOptions, metric.name, self._tables.get(metric.name, {})).seeds
            or default
        )

    def component(self, stage: str, metric: Metric | Kind, default: str) -> Any:
        """The configured component of a stage: the one that settings name, or else `default`."""
        table = self._table(metric, stage)
        chosen = getattr(configure(_MetricOptions, metric.name, table), stage)
        cls = self.registry.component(stage, chosen or default, metric.name)
        return configure(cls, metric.name, self._inherited(metric, cls) | table)

    def changes(self, stage: str, metric: Metric | Kind, component: Component) -> dict[str, Any]:
        """The settings of a component that bear on the numbers and differ from the protocol's."""
        owner = self._owner(metric, stage)
        standard = settings_of(configure(type(component), owner.name, _defaults(owner)))
        return {k: value for k, value in settings_of(component).items() if value != standard[k]}

    def _evidence(self, metric: Metric | Kind) -> EvidencePlan:
        """How a kind is measured. The table of a metric that scores it is laid over the kind's."""
        kind = metric if isinstance(metric, Kind) else self.registry.kind_of(metric)
        default = kind.backends.get(self.profile) or kind.backends.get("embedded", "")
        backend = self.component("backend", metric, default)
        preprocess = self.component("preprocess", metric, backend.preprocess)
        changes = self.changes("preprocess", metric, preprocess)
        if preprocess.name != backend.preprocess:
            changes["preprocess"] = preprocess.name
        options = configure(_MetricOptions, metric.name, self._table(metric, "backend"))
        return EvidencePlan(
            kind=kind,
            window=self.frames,
            as_stored=self.profile == "official" or backend.official,
            preprocess=preprocess,
            backend=backend,
            published_weights=options.published_weights,
            changes=changes | self.changes("backend", metric, backend),
        )

    def select(self, names: Sequence[str] | str | None) -> list[Metric]:
        """The metrics with these names, or else those that run by default."""
        return self.registry.select(names.split(",") if isinstance(names, str) else names)

    def plans(
        self, names: Sequence[str] | str | None, *, with_gt: bool = False
    ) -> tuple[dict[str, MetricPlan], dict[str, str]]:
        """A plan for each of these metrics that can run, and for each other one the cause.

        The default metrics include those that read the true video only if the job has one.
        """
        chosen = self.select(names)
        faults = {metric.name: fault for metric in chosen if (fault := self.fault(metric))}
        plans = {metric.name: self.plan(metric) for metric in chosen if metric.name not in faults}
        if names is None and not with_gt:
            plans = {name: plan for name, plan in plans.items() if not plan.paired}
        if not plans:
            raise UsageError("\n".join(faults.values()) or _ONLY_PAIRED)
        for name, fault in faults.items():
            log.warning("%s cannot run: %s", name, fault)
        self._report_unused(plans)
        return plans, faults

    def plan(self, metric: Metric) -> MetricPlan:
        policy = self.component("policy", metric, self._default_policy(metric))
        normalization = self.component("normalization", metric, policy.normalization)
        if not normalization.fits(type(policy), metric):
            raise UsageError(
                f"The normalization `{normalization.name}` cannot read {metric.name} under the "
                f"policy `{policy.name}`. Leave one of the two out."
            )
        stages = {
            "policy": policy,
            "normalization": normalization,
            "aggregation": self.component("aggregation", metric, "mean"),
        }
        kind = self.registry.kinds[Motion.KIND]
        others = map(self._evidence, self._others(metric, type(policy)))
        evidence = [self._evidence(metric), *others]
        as_stored = any(one.as_stored for one in evidence)  # A policy reads one set of frames.
        *evidence, motion = (
            attrs.evolve(one, as_stored=as_stored) for one in (*evidence, self._evidence(kind))
        )
        return MetricPlan(
            metric=metric,
            evidence=tuple(evidence),
            borrows=metric.evidence_from in self.registry.metrics,
            motion=motion if metric.flattered_by_stillness else None,
            changes={stage: self.changes(stage, metric, part) for stage, part in stages.items()},
            **stages,
        )

    def fault(self, metric: Metric) -> str | None:
        """Why a metric cannot be set up whatever the user's settings, if it cannot."""
        bare = copy.copy(self)
        bare._tables = {}
        try:
            bare.plan(metric)
        except Exception as error:
            return f"{describe(error)} (`{metric.name}` is from {self.registry.package(metric)})"
        return None

    def _report_unused(self, plans: Mapping[str, MetricPlan]) -> None:
        """Warn of a set of policies, and of settings, that a chosen metric does not use."""
        lacking = [n for n in plans if self.policies not in self.registry.choices("policy", n)]
        if lacking and self.policies not in _PROFILES.values():
            listed = ", ".join(lacking)
            log.warning(
                "These have no policy `%s`, and keep their default: %s.", self.policies, listed
            )
        for name, plan in plans.items():
            if name not in lacking and self._default_policy(plan.metric) != self.policies:
                log.warning(
                    "%s takes the policy `%s`, which its settings are for.", name, plan.policy.name
                )
            used = {*plan.settings(), "seeds"}
            for reader in plans.values():
                if any(one.kind.name == name for one in reader.evidence):
                    used.update(reader.policy.inherits)
            for key in sorted(self._tables.get(name, {}).keys() - used):
                owners = [
                    f"{stage} {cls.name}"
                    for stage, cls in self._components(plan.metric)
                    if key in init_fields(cls)
                ]
                log.warning("`%s.%s` has no effect: it is for %s.", name, key, " or ".join(owners))

    def _default_policy(self, metric: Metric) -> str:
        """That of the named set, else that of the profile's, else the metric's own."""
        choices = self.registry.choices("policy", metric.name)
        named, usual = self._named.get("policies"), _PROFILES[self.profile]
        if named in choices:
            return named
        if (
            named == _BENCHMARK
            or usual not in choices
            or self._needs_own_policy(metric, choices[usual])
        ):
            return metric.policy
        return usual

    def _needs_own_policy(self, metric: Metric, other: type[Policy[Any, Any]]) -> bool:
        """Whether its table has a key that its own policy uses, and `other` does not."""

        def keys(policy: type[Policy[Any, Any]]) -> set[str]:
            normalization = self.component("normalization", metric, policy.normalization)
            fits = ["normalization"] if normalization.fits(policy, metric) else []
            return {*fits, *init_fields(policy), *init_fields(type(normalization))}

        own = self.registry.component("policy", metric.policy, metric.name)
        return bool(self._tables.get(metric.name, {}).keys() & (keys(own) - keys(other)))

    def _others(self, metric: Metric, policy: type) -> list[Kind]:
        """The kinds of evidence that a policy reads besides the metric's own."""
        kinds = getattr(policy, "also_reads", {}).items()
        return [self.registry.kind(name, package, metric) for name, package in kinds]

    def _inherited(self, metric: Metric | Kind, cls: type) -> dict[str, Setting]:
        if isinstance(metric, Kind) or not (keys := getattr(cls, "inherits", ())):
            return {}
        owners = [*self._others(metric, cls), self.registry.kind_of(metric)]
        tables = (self._tables.get(owner.name, {}) for owner in owners)
        return {key: table[key] for table in tables for key in keys if key in table}

    def _take(self, dotted: str, setting: Setting) -> None:
        name, _, key = dotted.partition(".")
        if dotted in ("profile", "policies"):
            known = _PROFILES if dotted == "profile" else (_BENCHMARK, *self.registry.policies)
            if (chosen := convert(dotted, setting, str).strip().lower()) not in known:
                raise unknown(dotted, chosen, known)
            self._named[dotted] = chosen
            return
        if not key:
            raise UsageError(
                f"Unknown setting `{dotted}`{setting.where}. A setting is named TABLE.KEY, where "
                f"the table is one of {', '.join([*self.registry.metrics, *_CORE_TABLES])}."
            )
        if name not in (*_CORE_TABLES, *self.registry.kinds):
            metric = self.registry.find_metric(name)
            if metric is None:
                raise unknown(
                    f"table{setting.where}:", name, [*self.registry.metrics, *_CORE_TABLES]
                )
            name = metric.name
        if name in self.registry.metrics and key == self.registry.metrics[name].backend_key:
            key = "backend"
        self._tables.setdefault(name, {})[key] = setting

    def _check_table(self, name: str, classes: list[type]) -> None:
        table = self._tables[name]
        known = {key for cls in classes for key in init_fields(cls)}
        for key, setting in table.items():
            if key not in known:
                raise unknown(f"setting of {name}{setting.where}:", key, known)
        for cls in classes:
            configure(cls, name, table)

    def _check(self, owner: Metric | Kind) -> None:
        options = _KindOptions if isinstance(owner, Kind) else _MetricOptions
        self._check_table(owner.name, [options, *(cls for _, cls in self._components(owner))])
        if isinstance(owner, Kind):
            self._evidence(owner)
        else:
            self.plan(owner)

    def _components(self, owner: Metric | Kind) -> list[tuple[str, type[Component]]]:
        return [
            (stage, cls)
            for stage in (EVIDENCE_STAGES if isinstance(owner, Kind) else STAGES)
            for cls in self.registry.choices(stage, owner.name).values()
        ]

    def _owner(self, metric: Metric | Kind, stage: str) -> Metric | Kind:
        if isinstance(metric, Metric) and stage in EVIDENCE_STAGES:
            return self.registry.kind_of(metric)
        return metric

    def _table(self, metric: Metric | Kind, stage: str) -> dict[str, Setting]:
        """A metric follows the settings of its kind of evidence for measuring that."""
        owner = self._owner(metric, stage)
        inherited = _defaults(owner) | self._tables.get(owner.name, {})
        return inherited | self._tables.get(metric.name, {})


def _defaults(owner: Metric | Kind) -> dict[str, Setting]:
    return {key: Setting(value) for key, value in owner.defaults.items()}
