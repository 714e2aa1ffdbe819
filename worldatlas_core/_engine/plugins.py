"""Finds the installed plugins and asks each for what it adds."""

import importlib.metadata
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import pluggy

from .._contract import hooks
from .._contract.components import Component, init_fields
from .._contract.errors import WorldAtlasError, describe
from .._contract.executors import Executor
from .._contract.panels import Panel
from .._contract.sets import Distance, SetMetric
from .._contract.stages import (
    Aggregation,
    Backend,
    Kind,
    Metric,
    Normalization,
    Policy,
    Preprocessor,
    WarningCode,
)

KINDS: Mapping[str, tuple[str, type[Component]]] = {
    "preprocess": ("worldatlas_preprocessors", Preprocessor),
    "backend": ("worldatlas_backends", Backend),
    "policy": ("worldatlas_policies", Policy),
    "normalization": ("worldatlas_normalizations", Normalization),
    "aggregation": ("worldatlas_aggregations", Aggregation),
    "panel": ("worldatlas_panels", Panel),
    "executor": ("worldatlas_executors", Executor),
}
"""Each kind of component, with its hook and its base class."""


@attrs.frozen(kw_only=True)
class Plugin:
    """An installed plugin. One that did not load has an `error` and adds nothing."""

    package: str
    version: str
    location: str
    error: str | None = None
    metrics: tuple[Metric, ...] = ()
    kinds: tuple[Kind, ...] = ()
    components: Mapping[str, tuple[type[Component], ...]] = attrs.Factory(dict)
    warnings: tuple[WarningCode, ...] = ()


def installed_plugins() -> list[Plugin]:
    """Load the core's own components, then every entry point of the group `worldatlas`."""
    builtin = importlib.metadata.EntryPoint(
        "core", "worldatlas_core._engine.builtin", hooks.PROJECT
    )
    plugins = [_load(builtin, "worldatlas-core", importlib.metadata.version("worldatlas-core"))]
    for entry in sorted(importlib.metadata.entry_points(group=hooks.PROJECT), key=str):
        assert entry.dist is not None
        plugins.append(_load(entry, entry.dist.name, entry.dist.version))
    return plugins


def _load(entry: importlib.metadata.EntryPoint, package: str, version: str) -> Plugin:
    plugin = Plugin(package=package, version=version, location=entry.value)
    try:
        module = entry.load()
        plugin = attrs.evolve(plugin, location=getattr(module, "__file__", entry.value))
        _check_hook_version(module)
        # A manager for each plugin tells whose result or fault a call brought.
        manager = pluggy.PluginManager(hooks.PROJECT)
        manager.add_hookspecs(hooks)
        manager.register(module, package)
        manager.check_pending()
        sets = _records(manager, "worldatlas_set_metrics", SetMetric)
        metrics = (*_records(manager, "worldatlas_metrics", Metric), *map(_as_metric, sets))
        kinds = (*_records(manager, "worldatlas_kinds", Kind), *_own_kinds(metrics))
        warnings = _records(manager, "worldatlas_warnings", WarningCode)
        components = {kind: _call(manager, hook) for kind, (hook, _) in KINDS.items()}
        components["backend"] += tuple(one.backend for one in sets)
        components["policy"] += tuple(one.distance for one in sets)
        for kind, classes in components.items():
            for component in classes:
                _check_component(component, *KINDS[kind])
    except (Exception, SystemExit) as error:
        return attrs.evolve(plugin, error=describe(error))
    return attrs.evolve(
        plugin, metrics=metrics, kinds=kinds, components=components, warnings=warnings
    )


def _as_metric(one: SetMetric) -> Metric:
    for component, base in ((one.backend, Backend), (one.distance, Distance)):
        _check_component(component, "worldatlas_set_metrics", base)
        if component.metric != one.name:
            raise WorldAtlasError(f'{component.__name__} needs the line `metric = "{one.name}"`')
    return one.as_metric()


def _own_kinds(metrics: Iterable[Metric]) -> list[Kind]:
    return [
        Kind(name=one.name, evidence=one.evidence, backends=one.backends, defaults=one.defaults)
        for one in metrics
        if one.evidence_from is None
    ]


def _call(manager: pluggy.PluginManager, hook: str) -> tuple[Any, ...]:
    return tuple(item for items in getattr(manager.hook, hook)() for item in items)


def _records(manager: pluggy.PluginManager, hook: str, cls: type) -> tuple[Any, ...]:
    records = _call(manager, hook)
    for record in records:
        if not isinstance(record, cls):
            raise WorldAtlasError(f"{hook} returned {record!r}, not a {cls.__name__}")
    return records


def _check_hook_version(module: object) -> None:
    stated = getattr(module, "worldatlas_hook_version", None)
    if stated is None:
        raise WorldAtlasError(
            "it does not say which hooks it was written for: its entry module needs the line "
            f"`worldatlas_hook_version = {hooks.HOOK_VERSION}`"
        )
    if stated != hooks.HOOK_VERSION:
        raise WorldAtlasError(
            f"it was written for hook version {stated!r} and this worldatlas-core has version "
            f"{hooks.HOOK_VERSION}: upgrade whichever of the two is older"
        )


def _check_component(component: Any, hook: str, base: type[Component]) -> None:
    if not (isinstance(component, type) and issubclass(component, base)):
        raise WorldAtlasError(f"{hook} returned {component!r}, not a subclass of {base.__name__}")
    if not isinstance(getattr(component, "name", None), str):
        raise WorldAtlasError(f"{component.__name__} has no `name`")
    if missing := getattr(component, "__abstractmethods__", None):
        raise WorldAtlasError(f"{component.__name__} lacks the method `{min(missing)}`")
    for key, field in init_fields(component).items():
        if field.default is attrs.NOTHING:
            raise WorldAtlasError(f"the setting `{key}` of {component.__name__} has no default")
    try:
        component()
    except Exception as error:
        cause = error.args[0] if error.args else describe(error)
        raise WorldAtlasError(f"{component.__name__} refuses its own defaults: {cause}") from None
