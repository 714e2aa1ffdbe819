"""`worldatlas doctor`."""

from typing import Any

import click

from . import options
from .terminal import say


@click.command("doctor", short_help="Say which backends can run here, and what the rest need.")
@options.metrics
@options.profile
@options.policies
@options.config
@options.settings
@click.option("--verify", is_flag=True, help="Also run backends that should agree, and compare.")
def command(verify: bool, profile: str | None, policies: str | None, **chosen: Any) -> None:
    """Check every backend. Those that `score` would use are marked with *.

    The exit status is 1 if one of those cannot run, or if --verify finds no agreement.
    """
    from .._tools.doctor import doctor, verify_backends

    statuses = doctor(profile=profile, policies=policies, **chosen)
    for metric in dict.fromkeys(status.metric for status in statuses):
        say(metric, "bold")
        for status in (status for status in statuses if status.metric == metric):
            name = f"  {'*' if status.selected else ' '} {status.backend}"
            if status.problem:
                say(f"{name}: cannot run. {status.problem}", "red" if status.selected else "yellow")
            else:
                say(f"{name}: ready on {status.device}. {status.notice or ''}".rstrip(), "green")
    healthy = not any(status.selected and status.problem for status in statuses)
    for check in verify_backends(**chosen) if verify else ():
        healthy &= check.holds
        if check.problem:
            say(f"{check.metric} was not verified: {check.problem}", "red")
            continue
        verdict = "agree" if check.holds else "DISAGREE"
        values = ", ".join(f"{name} {raw:.6f}" for name, raw in check.raw.items())
        say(f"{check.metric}: the backends {verdict} within {check.tolerance:g}: {values}")
        for name, difference in check.differences.items():
            say(f"  largest difference in {name}: {difference:.3g}")
    raise SystemExit(0 if healthy else 1)
