"""The names under which the user wants models shown."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from ..._contract.errors import UsageError, unknown
from .model_runs import ModelRun

Names: TypeAlias = Mapping[str, str] | Iterable[str] | None
"""From a model's name or its run's path to the name to show, or texts such as `RUN=NAME`."""


def renamed(sources: Sequence[ModelRun], names: Names) -> list[ModelRun]:
    """The runs, as if they had been scored under their display names."""
    shown: dict[ModelRun, str] = {}
    for readings in _readings(names):
        found = [(one, name) for run, name in readings for one in sources if _is_called(one, run)]
        if not found:
            raise unknown("model", readings[-1][0], [one.model for one in sources])
        source, name = found[0]
        if not name.strip():
            raise UsageError(f"The name for {source.model} is empty.")
        shown[source] = name
    runs = [attrs.evolve(one, model=shown.get(one, one.model)) for one in sources]
    for name, count in Counter(one.model for one in runs).items():
        if count > 1:
            raise UsageError(f"{count} models would be called `{name}`. Give each its own name.")
    return runs


def _readings(names: Names) -> Iterable[list[tuple[str, str]]]:
    """The ways to split each text, the longest run first: either side may hold a `=`."""
    if isinstance(names, Mapping):
        yield from ([(str(run), str(name))] for run, name in names.items())
        return
    for text in [names] if isinstance(names, str) else names or ():
        if "=" not in text:
            raise UsageError(f"A display name is given as RUN=NAME, not as `{text}`.")
        yield [(text[:n], text[n + 1 :]) for n in reversed(range(len(text))) if text[n] == "="]


def _is_called(source: ModelRun, run: str) -> bool:
    place = source.location and source.location.resolve()
    return run == source.model or Path(run).expanduser().resolve() == place
