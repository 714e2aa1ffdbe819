"""Describes, as JSON data, all that a program or a configuration file may rely on.

Run it under a release to record that release: `python public_surface.py > surface.json`.
"""

import importlib
import inspect
import json

import attrs
import click

import worldatlas_core
from worldatlas_core._cli import main

PACKAGES = (
    "worldatlas_core",
    "worldatlas_core.testing",
    "worldatlas_camera_error",
    "worldatlas_flow_aepe",
    "worldatlas_trajan",
)


def literal(value):
    """A default as text. One that is made anew each time has no text that lasts."""
    return "..." if callable(value) or value is attrs.NOTHING else repr(value)


def parameters(function):
    return [
        [one.name, one.kind.name, None if one.default is one.empty else literal(one.default)]
        for one in inspect.signature(function).parameters.values()
    ]


def describe(name, value):
    """Yield each dotted name with its parameters, or None if it is not called."""
    if inspect.isclass(value):
        yield name, parameters(value) if attrs.has(value) else None
        fields = attrs.fields_dict(value) if attrs.has(value) else ()
        for member in {*dir(value), *fields} - {*dir(Exception)}:
            if not member.startswith("_"):
                part = getattr(value, member, None)
                yield f"{name}.{member}", parameters(part) if inspect.isroutine(part) else None
    else:
        yield name, parameters(value) if inspect.isfunction(value) else None


def surface():
    found = {"names": {}, "abstract": {}, "flags": {}, "settings": {}, "metrics": {}}
    for module in map(importlib.import_module, PACKAGES):
        for name in module.__all__:
            value = getattr(module, name)
            found["names"].update(describe(f"{module.__name__}.{name}", value))
            if inspect.isclass(value):
                found["abstract"][name] = sorted(getattr(value, "__abstractmethods__", ()))
    context = click.Context(main)
    for name in main.list_commands(context):
        for one in main.get_command(context, name).params:
            default = one.to_info_dict()["default"]
            for flag in one.opts:
                found["flags"][f"{name} {flag}"] = [one.required, one.nargs, literal(default)]
    for plugin in worldatlas_core.installed_plugins():
        for metric in plugin.metrics:
            defaults = [dict(metric.backends), metric.policy, sorted(metric.suites or ())]
            for name in (metric.name, *metric.aliases):
                found["metrics"][name] = defaults
        for kind, classes in plugin.components.items():
            for cls in classes:
                for name in (cls.name, *getattr(cls, "aliases", ())):
                    owner = f"{kind} {name} of {cls.metric or 'any metric'}"
                    found["settings"][owner] = None
                    for field in attrs.fields(cls) if attrs.has(cls) else ():
                        found["settings"][f"{owner}: {field.alias}"] = literal(field.default)
    return found


if __name__ == "__main__":
    parts = (
        f'"{part}": {{\n'
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(items[key])}" for key in sorted(items))
        + "\n}"
        for part, items in surface().items()
    )
    print("{\n" + ",\n".join(parts) + "\n}")
