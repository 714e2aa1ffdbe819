"""Looks up metrics and components by name among the installed plugins."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ._components import Component
from ._errors import UsageError
from ._notices import log
from ._plugins import KINDS, Plugin, installed_plugins
from ._stages import Metric

NO_METRICS = (
    "No metric is installed. Each is a package in the folder plugins/ of the project's "
    "repository: in a clone, run `pip install ./plugins/NAME` for those that you want, "
    "or `make demo` for all."
)


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    """An error for a name that is not among the known ones, with the likeliest of them."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    hint = f" Did you mean `{nearest[0]}`?" if nearest else ""
    return UsageError(f"Unknown {what} `{name}`.{hint} Known: {', '.join(names) or 'none'}.")


def _names(item: Metric | type[Component]) -> list[str]:
    return [name.lower() for name in (item.name, *getattr(item, "aliases", ()))]


class Registry:
    """Everything that the plugins add."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self.plugins = plugins
        self.metrics = {metric.name: metric for plugin in plugins for metric in plugin.metrics}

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
            offered: dict[str, Sequence[Any]] = {"metric": plugin.metrics, **plugin.components}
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
        """The metrics with these names or aliases, or else all."""
        if not self.metrics:
            raise UsageError(NO_METRICS)
        chosen = {}
        for name in self.metrics if names is None else names:
            metric = self.find_metric(name)
            if metric is None:
                raise unknown("metric", name, self.metrics)
            chosen[metric.name] = metric
        if not chosen:
            raise UsageError(f"No metric was named. Known: {', '.join(self.metrics)}.")
        return list(chosen.values())

    def source(self, metric: Metric) -> Metric:
        """The metric whose evidence this one scores: itself, unless it shares another's."""
        if metric.evidence_from is None:
            return metric
        if metric.evidence_from not in self.metrics:
            raise UsageError(
                f"`{metric.name}` needs the metric `{metric.evidence_from}`. Install its plugin."
            )
        return self.source(self.metrics[metric.evidence_from])

    def choices(self, kind: str, metric: str | None = None) -> dict[str, type[Any]]:
        """The components of a kind (a key of `KINDS`) that can serve a metric, by name."""
        assert kind in KINDS
        return {
            component.name: component
            for plugin in self.plugins
            for component in plugin.components.get(kind, ())
            if component.metric in (None, metric)
        }

    def component(self, kind: str, name: str, metric: str | None = None) -> type[Any]:
        """The component with this name or alias."""
        choices = self.choices(kind, metric)
        for component in choices.values():
            if name.strip().lower() in _names(component):
                return component
        raise unknown(f"{metric} {kind}" if metric else kind, name, choices)
