"""Figures for a paper: one column wide, and readable in grey."""

import importlib.util
import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from ..._analysis.benchmark.rules import NOT_COMPARABLE
from ..._analysis.leaderboard import standings
from ..._analysis.model_runs import RunLike
from ..._analysis.wide import grid
from ..._contract.errors import UsageError, unknown
from ..._engine.settings import Config
from ..._io.notices import log

Format = Literal["svg", "pdf", "png"]


def plot(
    runs: RunLike | Iterable[RunLike],
    out: Path | str,
    *,
    format: Format = "svg",
    samples: str | Iterable[str] = (),
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    common: bool = False,
    summary_scale: str | Mapping[str, str] | None = None,
) -> list[Path]:
    """Draw figures of the runs into the folder `out`, and return their paths.

    `samples` names the videos whose own figures, such as camera paths, are drawn. By default
    they are those on which the models differ most. The rest is as for `leaderboard`.
    """
    if format not in get_args(Format):
        raise unknown("format", format, get_args(Format))
    if importlib.util.find_spec("matplotlib") is None:
        raise UsageError(
            "Figures need matplotlib, which is not installed. Run `pip install matplotlib`, or "
            'in a checkout `pip install ".[plot]"`.'
        )
    from .canvas import write_figures
    from .scores import score_figures
    from .videos import video_figures

    configured = Config(file=config, overrides=settings)
    ranked = standings(runs, configured, common=common, summary_scale=summary_scale)
    columns = [column for column in grid(ranked.board).columns if column.cells]
    if not columns:
        raise UsageError("These runs have no scores to draw.")
    asked = [samples] if isinstance(samples, str) else list(samples)
    figures = itertools.chain(video_figures(ranked, columns, asked), score_figures(ranked, columns))
    paths = write_figures(figures, Path(out).expanduser(), format)
    if any(cell.status == "diagnostic" for cell in ranked.board.cells):
        log.warning(NOT_COMPARABLE)
    return sorted(paths)
