"""The report: static pages that work from disk, and can be zipped and sent."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..._analysis.reading.display_names import Names
from ..._analysis.reading.model_runs import RunLike
from ..._analysis.verdicts.ranking import standings
from ..._engine.settings import Config
from .folder import INDEX, replacing
from .site import write_site


def report(
    runs: RunLike | Iterable[RunLike],
    out: Path | str,
    *,
    metrics: str | Iterable[str] | None = None,
    names: Names = None,
    intervals: bool = True,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    by: str | Iterable[str] = (),
    common: bool = False,
    summary_scale: str | Mapping[str, str] | None = None,
    extremes: int | None = None,
    samples: str | Iterable[str] = (),
) -> Path:
    """Write a report on the runs into the folder `out`, and return the path of its first page.

    A model's `extremes` best and worst videos on each metric get a page for their case, and so do
    `samples`. By default that is 3 (1 for over three videos a case), and a small run's every case.
    The rest is as for `leaderboard`.
    """
    out = Path(out).expanduser()
    configured = Config(file=config, overrides=settings)
    with replacing(out) as draft:
        ranked = standings(
            runs,
            configured,
            metrics=metrics,
            names=names,
            intervals=intervals,
            by=by,
            common=common,
            summary_scale=summary_scale,
        )
        write_site(ranked, draft, extremes, [samples] if isinstance(samples, str) else samples)
    return out / INDEX
