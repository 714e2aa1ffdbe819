"""Checks settings against the installed plugins, and builds the components they choose."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
from attrs.validators import ge, gt, optional

from .._components import Component, init_fields, settings_of
from .._errors import UsageError
from .._executors import Executor
from .._notices import log
from .._registry import Registry, unknown
from .._stages import Aggregation, Backend, Metric, Normalization, Policy, Preprocessor
from .sources import PROFILES, Setting, flatten, read_file
from .values import configure, convert

STAGES = ("preprocess", "backend", "policy", "normalization", "aggregation")
_EVIDENCE_STAGES = STAGES[:2]
_CORE_TABLES = ("frames", "run", "calibration")


@attrs.frozen
class FrameWindow:
    """The table `frames`: every metric sees `frames[start::stride][:count]`."""

    start: int = attrs.field(default=0, validator=ge(0))
    stride: int = attrs.field(default=1, validator=ge(1))
    count: int | None = attrs.field(default=None, validator=optional(ge(2)))

    def holds(self, index: int) -> bool:
        position, off_stride = divmod(index - self.start, self.stride)
        return position >= 0 and not off_stride and (self.count is None or position < self.count)


@attrs.frozen
class RunOptions:
    """The table `run`, apart from the executor's own settings. None of it changes a number."""

    executor: str | None = None
    workers: int | None = attrs.field(default=None, validator=optional(ge(1)))
    timeout: float = attrs.field(default=900.0, validator=gt(0))
    cache: bool = True


@attrs.frozen
class _MetricOptions:
    """The keys of a metric's table that belong to no component."""

    preprocess: str | None = None
    backend: str | None = None
    policy: str | None = None
    normalization: str | None = None
    aggregation: str | None = None
    published_weights: bool = False


@attrs.frozen(kw_only=True)
class Pipeline:
    """A metric with the configured component of each stage."""

    metric: Metric
    preprocess: Preprocessor
    backend: Backend[Any]
    policy: Policy[Any, Any]
    normalization: Normalization
    aggregation: Aggregation
    published_weights: bool
    """The user's word that the checkpoints are the published ones."""
    changes: Mapping[str, Mapping[str, Any]]
    """For each stage, the settings that bear on the numbers and differ from the protocol's."""

    def settings(self) -> dict[str, Any]:
        """The metric's table in full."""
        table: dict[str, Any] = {stage: getattr(self, stage).name for stage in STAGES}
        for stage in STAGES:
            table |= settings_of(getattr(self, stage), operational=True)
        return table | {"published_weights": self.published_weights}


class Config:
    """Settings from a profile, then a file, then overrides. All are checked on creation."""

    def __init__(
        self,
        profile: str | None = None,
        file: Path | str | None = None,
        overrides: Mapping[str, Any] | None = None,
        registry: Registry | None = None,
    ) -> None:
        self.registry = registry or Registry.load()
        given = [*(read_file(Path(file)) if file else {}).items(), *flatten(overrides or {})]
        self.profile = "embedded"
        self._tables: dict[str, dict[str, Setting]] = {name: {} for name in _CORE_TABLES}
        for key, setting in [*given, *([("profile", Setting(profile))] if profile else [])]:
            self._take(key, setting)
        self._check_table("frames", [FrameWindow])
        self._check_table("run", [RunOptions, *self.registry.choices("executor").values()])
        for name in self._tables.keys() - _CORE_TABLES:
            self._check_metric(self.registry.metrics[name])
        self.frames = configure(FrameWindow, "frames", self._tables["frames"])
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
        name = self.run.executor or ("processes" if self.run.workers else "in_process")
        cls: type[Executor] = self.registry.component("executor", name)
        return configure(cls, "run", self._tables["run"])

    def component(self, stage: str, metric: Metric, default: str) -> Any:
        """The configured component of a stage: the one that settings name, or else `default`."""
        table = self._table(metric, stage)
        chosen = getattr(configure(_MetricOptions, metric.name, table), stage)
        owner = self._owner(metric, stage)
        cls = self.registry.component(stage, chosen or default, owner.name)
        return configure(cls, metric.name, table)

    def changes(self, stage: str, metric: Metric, component: Component) -> dict[str, Any]:
        """The settings of a component that bear on the numbers and differ from the protocol's."""
        owner = self._owner(metric, stage)
        standard = settings_of(configure(type(component), owner.name, _defaults(owner)))
        return {k: value for k, value in settings_of(component).items() if value != standard[k]}

    def pipeline(self, metric: Metric) -> Pipeline:
        defaults = self.registry.source(metric).backends
        backend = self.component(
            "backend", metric, defaults.get(self.profile) or defaults.get("embedded", "")
        )
        policy = self.component("policy", metric, metric.policy)
        stages = {
            "preprocess": self.component("preprocess", metric, backend.preprocess),
            "backend": backend,
            "policy": policy,
            "normalization": self.component("normalization", metric, policy.normalization),
            "aggregation": self.component("aggregation", metric, "mean"),
        }
        changes = {stage: self.changes(stage, metric, part) for stage, part in stages.items()}
        if stages["preprocess"].name != backend.preprocess:
            changes["preprocess"]["preprocess"] = stages["preprocess"].name
        options = configure(_MetricOptions, metric.name, self._table(metric, "backend"))
        return Pipeline(
            metric=metric, published_weights=options.published_weights, changes=changes, **stages
        )

    def report_unused(self, pipeline: Pipeline) -> None:
        """Warn of settings that belong to a component other than the chosen ones."""
        name = pipeline.metric.name
        for key in sorted(self._tables.get(name, {}).keys() - pipeline.settings().keys()):
            owners = [
                f"{stage} {cls.name}"
                for stage, cls in self._components(pipeline.metric)
                if key in init_fields(cls)
            ]
            log.warning("`%s.%s` has no effect: it is for %s.", name, key, " or ".join(owners))

    def _take(self, dotted: str, setting: Setting) -> None:
        name, _, key = dotted.partition(".")
        if dotted == "profile":
            self.profile = convert("profile", setting, str).strip().lower()
            if self.profile not in PROFILES:
                raise unknown("profile", self.profile, PROFILES)
            return
        if not key:
            raise UsageError(
                f"Unknown setting `{dotted}`{setting.where}. A setting is named TABLE.KEY, where "
                f"the table is one of {', '.join([*self.registry.metrics, *_CORE_TABLES])}."
            )
        if name not in _CORE_TABLES:
            metric = self.registry.find_metric(name)
            if metric is None:
                raise unknown(
                    f"table{setting.where}:", name, [*self.registry.metrics, *_CORE_TABLES]
                )
            name = metric.name
        self._tables.setdefault(name, {})[key] = setting

    def _check_table(self, name: str, classes: list[type]) -> None:
        table = self._tables[name]
        known = {key for cls in classes for key in init_fields(cls)}
        for key, setting in table.items():
            if key not in known:
                raise unknown(f"setting of {name}{setting.where}:", key, known)
        for cls in classes:
            configure(cls, name, table)

    def _check_metric(self, metric: Metric) -> None:
        classes = [cls for _, cls in self._components(metric)]
        self._check_table(metric.name, [_MetricOptions, *classes])
        self.pipeline(metric)

    def _components(self, metric: Metric) -> list[tuple[str, type[Component]]]:
        return [
            (stage, cls)
            for stage in STAGES
            for cls in self.registry.choices(stage, self._owner(metric, stage).name).values()
        ]

    def _owner(self, metric: Metric, stage: str) -> Metric:
        return self.registry.source(metric) if stage in _EVIDENCE_STAGES else metric

    def _table(self, metric: Metric, stage: str) -> dict[str, Setting]:
        """A metric that shares another's evidence follows that one's settings for making it."""
        owner = self._owner(metric, stage)
        inherited = _defaults(owner) | self._tables.get(owner.name, {})
        return inherited | self._tables.get(metric.name, {})


def _defaults(metric: Metric) -> dict[str, Setting]:
    return {key: Setting(value) for key, value in metric.defaults.items()}
