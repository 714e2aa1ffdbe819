"""`worldatlas plugins`."""

import click

from .terminal import say


@click.command("plugins", short_help="List what is installed, and where from.")
def command() -> None:
    """List each plugin with what it adds. The exit status is 1 if any is broken or clashes."""
    from .._engine.plugins import installed_plugins
    from .._engine.registry import Registry, no_metrics

    registry = Registry(installed_plugins())
    for plugin in registry.plugins:
        say(f"{plugin.package} {plugin.version}", "bold")
        say(f"  from {plugin.location}", "dim")
        if plugin.error:
            say(f"  did not load: {plugin.error}", "red")
        for metric in plugin.metrics:
            aliases = f" (also {', '.join(sorted(metric.aliases))})" if metric.aliases else ""
            named = " It runs only when named." if metric.only_when_named else ""
            say(f"  metric {metric.name}{aliases}: {metric.summary}{named}")
        for kind, components in plugin.components.items():
            for scope in dict.fromkeys(component.metric for component in components):
                names = ", ".join(c.name for c in components if c.metric == scope)
                say(f"  {kind}{f' of {scope}' if scope else ''}: {names}")
    problems = list(registry.conflicts())
    for problem in problems:
        say(problem, "red")
    if not registry.metrics:
        say(no_metrics(), "yellow")
    raise SystemExit(1 if problems or any(plugin.error for plugin in registry.plugins) else 0)
