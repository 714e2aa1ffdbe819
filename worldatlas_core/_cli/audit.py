"""`worldatlas audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .._analysis.formats.table import Table, numbers
from .._io.notices import some
from . import analysis_options, options, terminal

if TYPE_CHECKING:
    from .._tools.audit.verdicts import Audit, Findings

_MOST_CAUSES = 10
_STYLES = {
    **dict.fromkeys(["caught", "stable"], "green"),
    **dict.fromkeys(["missed", "sensitive"], "yellow"),
    **dict.fromkeys(["rewarded", "failed"], "red"),
}


@click.command("audit", short_help="Find the faults that a metric misses or rewards.")
@options.inputs
@click.option("--out", metavar="DIR", type=options.path, help="Write a chart and the JSON there.")
@options.metrics
@options.profile
@options.policies
@options.config
@options.settings
@options.camera_path
@options.predictions
@options.limit
@options.workers
@click.option("--seed", metavar="N", type=int, default=0, help="Draws other faults.  [default: 0]")
@options.as_json
def command(inputs: tuple[Path, ...], out: Path | None, as_json: bool, **rest: Any) -> None:
    """Damage the clips of each INPUT by degrees, and show how each metric responds.

    A handful of short, clean clips is enough. The exit status is 1 if any result failed, on a
    damaged clip too, and 2 if the job could not start. Verdicts do not affect it.
    """
    from .._tools.audit.trials import CHART_FILE, audit

    found = audit(list(inputs), out=out, progress=True, **rest)
    if as_json:
        analysis_options.print_json(found.to_dict())
    else:
        _print_audit(found)
        if out:
            terminal.say(f"Chart: {out / CHART_FILE}")
    raise SystemExit(1 if found.failures else 0)


def _print_audit(found: "Audit") -> None:
    from .._tools.audit import wording
    from .._tools.audit.verdicts import RULE

    for name, findings in found.metrics.items():
        terminal.say(name, "bold")
        terminal.say(wording.method(findings), "dim")
        if findings.responses:
            _print_responses(findings)
        for note in findings.notes:
            terminal.say(note, "yellow")
        terminal.say("")
    conclusions = {name: wording.conclusion(one) for name, one in found.metrics.items()}
    if any(conclusions.values()):
        terminal.say(f"Numbers are mean changes from the clips as given. {RULE}\n", "dim")
    for name in filter(conclusions.get, conclusions):
        terminal.say(f"{name} {conclusions[name]}.", "bold")
    _print_failures(found)


def _print_responses(findings: "Findings") -> None:
    from .._tools.audit import wording
    from .._tools.audit.changes import GRADES

    rows = []
    for name, response in findings.responses.items():
        steps = [wording.step_text(step, findings) for step in response.steps]
        steps += [""] * (len(GRADES) - len(steps))
        verdict = response.verdict or ""
        rows.append([name, *steps, terminal.text(verdict, _STYLES.get(verdict, ""))])
    terminal.print_table(Table(columns=["change", *numbers(*GRADES), "verdict"], rows=rows))


def _print_failures(found: "Audit") -> None:
    causes: dict[tuple[str, str], dict[str, None]] = {}
    for one in found.failures:
        version = f"{one.sample_id} with {one.change}" if one.change else one.sample_id
        causes.setdefault((one.metric, one.error), {})[version] = None
    for (metric, error), versions in list(causes.items())[:_MOST_CAUSES]:
        terminal.say(f"Failed: {metric} on {some(list(versions))}: {error}", "red")
    if len(causes) > _MOST_CAUSES:
        terminal.say(f"--json lists {len(causes) - _MOST_CAUSES} more causes of failure.", "red")
