"""Gives the cases of several models the same names."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._contract.results import Row
from ..._io.cases import Stated, find_cases, stated_case


class Statements:
    """Reads what rows say of their cases. What the last model's row said too is not read again."""

    def __init__(self) -> None:
        self._last: dict[tuple[str, str], tuple[object, Stated | None]] = {}

    def of(self, row: Row) -> Stated | None:
        key, said = (
            (row.suite, row.sample_id),
            (row.prompt_target, row.reference_path, row.path, row.fields),
        )
        last = self._last.get(key)
        if last is None or last[0] != said:
            last = self._last[key] = said, stated_case(row)
        return last[1]


def matched_cases(models: Sequence[Mapping[str, Stated | None]]) -> list[Mapping[str, str]]:
    """For each model, the case of each id. Cases that share an id across models are one."""
    found: list[Mapping[str, str]] = []
    for index, stated in enumerate(models):
        twin = models.index(stated)  # Models of one manifest need one search.
        found.append(found[twin] if twin < index else find_cases(stated))
    distinct = list({id(own): own for own in found}.values())
    if not (links := list(_links(distinct))):
        return found
    from scipy.cluster.hierarchy import DisjointSet

    joined: Any = DisjointSet({case for link in links for case in link})
    for link in links:
        joined.merge(*link)
    ids = set[str]().union(*distinct)
    names: dict[str, str] = {}
    for cases in joined.subsets():
        names |= dict.fromkeys(cases, min(cases, key=lambda case: (case in ids, case)))
    return [{name: names.get(case, case) for name, case in own.items()} for own in found]


def _links(models: Sequence[Mapping[str, str]]) -> Iterator[tuple[str, str]]:
    """The two cases of an id, unless it only numbers prompts that pair better by themselves."""
    first: dict[str, tuple[str, set[str]]] = {}
    for own in models if len(models) > 1 else ():
        cases = set(own.values())
        for name, case in own.items():
            other, others = first.setdefault(name, (case, cases))
            if case != other and (name in (case, other) or not (case in others or other in cases)):
                yield other, case
