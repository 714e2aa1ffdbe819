"""`worldatlas calibrate`."""

from pathlib import Path
from typing import Any

import click

from . import analysis_options, options, terminal


def _quantiles(_: click.Context, __: click.Parameter, value: str) -> tuple[float, float]:
    try:
        low, high = map(float, value.split(","))
    except ValueError:
        raise click.BadParameter("give two numbers with points, such as 0.05,0.95") from None
    return low, high


@click.command("calibrate", short_help="Fit normalization ranges, and compare backends.")
@options.runs
@click.option(
    "--out", metavar="FILE", type=options.path, help="Write the ranges as a configuration file."
)
@click.option(
    "--quantiles",
    metavar="LOW,HIGH",
    default="0.05,0.95",
    show_default=True,
    callback=_quantiles,
    help="The quantiles of the raw values that become a range's ends.",
)
@options.metrics
@options.config
@options.settings
@options.as_json
def command(runs: tuple[Path, ...], out: Path | None, as_json: bool, **rest: Any) -> None:
    """Show how the raw values of each RUN sit in their ranges, and propose ranges that fit.

    For runs of the same videos under different backends, also report their rank agreement.
    """
    from .._analysis.tables.calibration import calibration_tables
    from .._analysis.verdicts.calibrate import calibrate

    calibration = calibrate(runs, **rest)
    if as_json:
        analysis_options.print_json(calibration.to_dict())
    else:
        terminal.print_tables(calibration_tables(calibration))
    if out is not None:
        calibration.write(out)
        terminal.say(f"Wrote {out}. Use it with --config.", console=terminal.err)
    elif any(one.proposed for one in calibration.ranges):
        terminal.say("--out FILE writes the proposed ranges.", "dim", console=terminal.err)
