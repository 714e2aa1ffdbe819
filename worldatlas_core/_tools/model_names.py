"""Names the models of `score --each` by their paths, so that a name lasts as checkpoints arrive."""

import re
from collections.abc import Sequence
from itertools import combinations, takewhile
from pathlib import Path

from .._analysis.reading.steps import states_a_step
from .._contract.errors import UsageError
from .._io.media import natural_order
from .._io.runs.run_folder import earlier_info

_SAYS_WHAT_IT_HOLDS = re.compile(
    r"((video|sample|clip|frame|output|result|prediction|pred|generation|rollout|manifest)s?"
    r"|generated|gen|eval|val|validation|test|inference|metadata|[-_ ])+",
    re.IGNORECASE,
)
_LEVELS_IN_A_CHECKPOINT = 2
"""Folders between a checkpoint and its videos, as in `step_500/ema/cfg_7`."""


def name_models(paths: Sequence[Path], out: Path | str | None) -> dict[str, Path]:
    """Each by its own name or, as for `*/videos`, by the parts in which the paths differ.

    One that has a run in `out` keeps the name that it got among fewer or more of them.
    """
    parts = [(path if path.is_dir() else path.with_suffix("")).parts for path in paths]
    names = [_alone(parts[0])] if len(parts) == 1 else [own[-1] for own in parts]
    if len(set(names)) < len(names):
        start, end = _shared(parts), _shared([own[::-1] for own in parts])
        names = ["_".join(own[start : len(own) - end]) or own[-1] for own in parts]
    if out is not None:
        names = [_kept(*one, Path(out)) for one in zip(names, paths, parts, strict=True)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two models would be named `{repeated[0]}`. Rename one.")
    return dict(sorted(zip(names, paths, strict=True), key=lambda one: natural_order(one[0])))


def _alone(parts: Sequence[str]) -> str:
    """The part in which a second checkpoint's path is likely to differ."""
    telling = [part for part in parts[:0:-1] if not _SAYS_WHAT_IT_HOLDS.fullmatch(part)]
    near = telling[: _LEVELS_IN_A_CHECKPOINT + 1]
    return next(filter(states_a_step, near), telling[0] if telling else parts[-1])


def _shared(parts: Sequence[tuple[str, ...]]) -> int:
    """How many leading parts are the same in all."""
    return len([*takewhile(lambda same: len(set(same)) == 1, zip(*parts, strict=False))])


def _kept(name: str, path: Path, parts: Sequence[str], out: Path) -> str:
    runs = {run.name for run in out.glob("*")}
    spans = ("_".join(parts[start:end]) for start, end in combinations(range(len(parts) + 1), 2))
    earlier = (one for one in (name, *spans) if one in runs and _has_scored(out / one, path))
    return next(earlier, name)


def _has_scored(run: Path, path: Path) -> bool:
    try:
        return str(path) in earlier_info(run).get("job", {}).get("inputs", ())
    except UsageError:  # The job says what is wrong with the folder, if it comes to use it.
        return False
