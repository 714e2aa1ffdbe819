"""What `score` and `merge` say of the metrics of a whole set, under their table."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._contract.samples import NO_SUITE
from .._engine.sets.estimates import Floor
from .._io.runs.run import Run
from .terminal import say


def print_distances(runs: Sequence[Run]) -> None:
    for run in runs:
        for suite, metrics in run.info.get("distances", {}).items():
            for name, found in metrics.items():
                whose = f" of {run.model}" * (len(runs) > 1) + f" on {suite}" * (suite != NO_SUITE)
                if "error" in found:
                    say(f"Failed: {name}{whose}: {found['error']}", "red")
                else:
                    say(f"{name}{whose} is {_sentences(found)}")


def _sentences(found: Mapping[str, Any]) -> str:
    ends, floor = found["interval"], found["floor"] and Floor(**found["floor"])
    span = f"95% interval {ends[0]:.4g} to {ends[1]:.4g}" if ends else "too few for an interval"
    text = f"{found['value']:.4g} ({span})"
    text += f", for {found['videos']} videos against {found['real_videos']} real ones."
    if floor:
        text += f" {floor}"
        text += "" if floor.model is None else f" At those numbers it gets {floor.model:.4g}."
    return text
