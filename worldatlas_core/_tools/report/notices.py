"""Says each warning and note once a page, with whom and what it concerns."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from ..._contract.stages import WarningCode
from .wording import listed, named

_CLAUSE = re.compile(r"(?<=\.) +|[:;] +| +(?=\()")
_TECHNICAL = re.compile(
    r"--[a-z]|`worldatlas |\b(frames|details)\.[a-z]|\w\.\w+=|\b([Gg]ive|[Ss]et|[Uu]se) .*[`_]"
    r"|\b(polic(y|ies)|backends?|normalization|versions?)\b"
)
"""Flags, commands, settings and components, which mean nothing to a reader with no terminal."""


class Notice(NamedTuple):
    """A text in two parts. Pages fold the second away with the method."""

    plain: str
    technical: str = ""


Sighting: TypeAlias = tuple[Notice, str, str]
"""A notice, a model, and the metric or the videos that it concerns."""


def split(text: object) -> Notice:
    """Cut a message before its first technical clause."""
    whole, end, start = str(text), 0, 0
    for gap in [*_CLAUSE.finditer(whole), None]:
        if _TECHNICAL.search(whole[start : gap.start() if gap else None]):
            return Notice(whole[:end].rstrip(".") + "." if end else "", whole[start:])
        end, start = gap.span() if gap else (end, start)
    return Notice(whole)


def of_warning(code: str, known: Mapping[str, WarningCode]) -> Notice:
    if words := known.get(code):
        return Notice(words.meaning, f"{words.remedy} (`{code}`)")
    return Notice(
        f"A warning: {code.replace('_', ' ')}.", "No installed plugin explains this warning."
    )


def gathered(found: Iterable[Sighting]) -> dict[Notice, str]:
    """Each notice, with where it was seen."""
    places: dict[Notice, dict[str, list[str]]] = {}
    for notice, model, place in found:
        places.setdefault(notice, {}).setdefault(model, []).append(place)
    return {notice: _where(own) for notice, own in places.items()}


def _where(places: Mapping[str, Iterable[str]]) -> str:
    models: dict[str, list[str]] = {}
    for model, own in places.items():
        models.setdefault(listed(own), []).append(named(model))
    return "; ".join(f"{listed(names)}, on {place}" for place, names in models.items())
