"""Looks up metrics and components by name among the installed plugins."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._contract.components import Component
from .._contract.errors import UsageError, unknown
from .._contract.stages import Kind, Metric
from .._io.libraries import install_command
from .._io.notices import log
from .plugins import KINDS, Plugin, installed_plugins

EVIDENCE_STAGES = ("preprocess", "backend")
"""The stages that a kind of evidence has."""


def no_metrics() -> str:
    return f"No metric is installed. Run {install_command('NAME')}, for each folder in plugins/."


def _names(item: Metric | type[Component]) -> list[str]:
    return [name.lower() for name in (item.name, *getattr(item, "aliases", ()))]


class Registry:
    """Everything that the plugins add."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self.plugins = plugins
        self.metrics = {metric.name: metric for plugin in plugins for metric in plugin.metrics}
        self.kinds = {kind.name: kind for plugin in plugins for kind in plugin.kinds}
        self.warnings = {words.code: words for plugin in plugins for words in plugin.warnings}
        self.policies = {cls.name for one in plugins for cls in one.components.get("policy", ())}

    @classmethod
    def load(cls) -> "Registry":
        """Load the installed plugins, reporting broken ones and refusing clashing names."""
        registry = cls(installed_plugins())
        for plugin in registry.plugins:
            if plugin.error:
                log.warning("The plugin %s did not load: %s", plugin.package, plugin.error)
        if conflicts := list(registry.conflicts()):
            raise UsageError("\n".join(conflicts))
        return registry

    def conflicts(self) -> Iterator[str]:
        """Describe each name that two implementations share."""
        claims: dict[tuple[str, str], list[tuple[str | None, str]]] = {}
        for plugin in self.plugins:
            named = {metric.name for metric in plugin.metrics}
            tables = [*(k for k in plugin.kinds if k.name not in named), *plugin.metrics]
            offered: dict[str, Iterable[Any]] = {"metric": tables, **plugin.components}
            for kind, items in offered.items():
                for item in items:
                    scope = getattr(item, "metric", None)
                    for name in _names(item):
                        earlier = claims.setdefault((kind, name), [])
                        for other_scope, package in earlier:
                            if None in (scope, other_scope) or scope == other_scope:
                                yield (
                                    f"Both {package} and {plugin.package} provide the {kind} "
                                    f"`{name}`. Uninstall or rename one."
                                )
                        earlier.append((scope, plugin.package))

    def find_metric(self, name: str) -> Metric | None:
        """The metric with this name or alias, if it is installed."""
        wanted = name.strip().lower()
        return next((metric for metric in self.metrics.values() if wanted in _names(metric)), None)

    def select(self, names: Iterable[str] | None) -> list[Metric]:
        """The metrics with these names or aliases, or else those that run by default."""
        if not self.metrics:
            raise UsageError(no_metrics())
        if names is None:
            names = [name for name, metric in self.metrics.items() if not metric.only_when_named]
        chosen = {}
        for name in names:
            if metric := self.find_metric(name):
                chosen[metric.name] = metric
            elif name.strip().lower() == "all":
                chosen |= self.metrics
            else:
                raise unknown("metric", name, self.metrics)
        if not chosen:
            raise UsageError(f"No metric was named. Known: {', '.join(self.metrics)}.")
        return list(chosen.values())

    def kind_of(self, metric: Metric) -> Kind:
        """The kind of evidence that a metric scores."""
        return self.kind(metric.evidence_from or metric.name, None, metric)

    def kind(self, name: str, package: str | None, reader: Metric) -> Kind:
        """The kind of evidence with this name, or the one that the metric of this name scores."""
        if name in self.kinds:
            return self.kinds[name]
        if name in self.metrics:
            return self.kind_of(self.metrics[name])
        remedy = f"Install {package or 'its plugin'}."
        if package:
            remedy += f" If that is a plugin of this project, run {install_command(package)}."
        raise UsageError(f"`{reader.name}` needs the evidence `{name}`. {remedy}")

    def package(self, metric: Metric) -> str:
        return next(plugin.package for plugin in self.plugins if metric in plugin.metrics)

    def choices(self, kind: str, metric: str | None = None) -> dict[str, type[Any]]:
        """The components of a kind (a key of `KINDS`) that can serve a metric, by name."""
        assert kind in KINDS
        scopes = {None, metric}
        if kind in EVIDENCE_STAGES and metric in self.metrics:
            scopes.add(self.kind_of(self.metrics[metric]).name)
        return {
            component.name: component
            for plugin in self.plugins
            for component in plugin.components.get(kind, ())
            if component.metric in scopes
        }

    def component(self, kind: str, name: str, metric: str | None = None) -> type[Any]:
        """The component with this name or alias."""
        choices = self.choices(kind, metric)
        for component in choices.values():
            if name.strip().lower() in _names(component):
                return component
        raise unknown(f"{metric} {kind}" if metric else kind, name, choices)
