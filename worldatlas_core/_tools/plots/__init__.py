"""Figures for a paper: one column wide, and readable in grey."""

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from ..._analysis.reading.display_names import Names
from ..._analysis.reading.model_runs import RunLike
from ..._analysis.tables.grid import columns_of
from ..._analysis.verdicts.ranking import standings
from ..._contract.errors import Unavailable, UsageError, unknown
from ..._engine.settings import Config
from ..._io.benchmark.reports import NOT_COMPARABLE
from ..._io.libraries import require
from ..._io.notices import log

Format = Literal["svg", "pdf", "png"]


def plot(
    runs: RunLike | Iterable[RunLike],
    out: Path | str,
    *,
    format: Format = "svg",
    samples: str | Iterable[str] = (),
    metrics: str | Iterable[str] | None = None,
    names: Names = None,
    intervals: bool = True,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    common: bool = False,
    summary_scale: str | Mapping[str, str] | None = None,
) -> list[Path]:
    """Draw figures of the runs into the folder `out`, and return their paths.

    What a figure's caption must say is written beside it, as `NAME.caption.txt`.

    `samples` names the videos whose own figures, such as camera paths, are drawn beside the other
    models' videos of the same case. By default they are of the cases on which the models differ
    most. The rest is as for `leaderboard`.
    """
    if format not in get_args(Format):
        raise unknown("format", format, get_args(Format))
    try:
        require("matplotlib", package="worldatlas-core", extra="plot")
    except Unavailable as error:
        raise UsageError(str(error)) from None
    from .canvas import CAPTION_SUFFIX, write_figures
    from .curves import curve_figures
    from .scores import score_figures
    from .videos import video_figures

    configured = Config(file=config, overrides=settings)
    ranked = standings(
        runs,
        configured,
        metrics=metrics,
        names=names,
        intervals=intervals,
        common=common,
        summary_scale=summary_scale,
    )
    columns = [column for column in columns_of(ranked.board) if column.cells]
    if not columns:
        raise UsageError("These runs have no scores to draw.")
    asked = [samples] if isinstance(samples, str) else list(samples)
    figures = itertools.chain(
        video_figures(ranked, columns, asked),
        score_figures(ranked, columns),
        curve_figures(ranked, columns),
    )
    paths = write_figures(figures, Path(out).expanduser(), format)
    log.info("Each figure's caption is beside it, in a file that ends in %s.", CAPTION_SUFFIX)
    if ranked.board.diagnostic:
        log.info(NOT_COMPARABLE)
    return sorted(paths)
