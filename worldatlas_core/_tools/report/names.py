"""Shortens names to the part that tells them apart."""

import re
from collections.abc import Collection, Sequence

IN_A_CAPTION, OF_A_SEED = 16, 8
"""The characters that fit under one of three videos on a phone, and after a model's name."""
WHOLE_IN_A_TABLE = 32
"""A longer name would push the last columns out of view, and stands there as in a caption."""

_PART = re.compile(r"[\W_]*(?:[A-Z]*[^\W_A-Z]{1,14}(?:\.\d+)*|[A-Z]+)|[\W_]+")
"""A word or number, with what leads to it. A very long one is several parts."""
_GAP = "\N{HORIZONTAL ELLIPSIS}"


def shortened(names: Collection[str], room: int) -> dict[str, str]:
    """Each name's parts that tell it from the others, and as many around them as fit."""
    parts = {name: _PART.findall(name) for name in names}
    short = {
        name: _fitted(own, {_first_difference(own, one) for one in parts.values()}, room)
        if len(name) > room
        else name
        for name, own in parts.items()
    }
    return short if len(set(short.values())) == len(short) else {name: name for name in names}


def _first_difference(own: Sequence[str], other: Sequence[str]) -> int | None:
    if own == other:
        return None
    return next((n for n, part in enumerate(own) if [part] != other[n : n + 1]), len(own) - 1)


def _fitted(parts: Sequence[str], telling: set[int | None], room: int) -> str:
    kept = {place for place in telling if place is not None} or {0}
    last = max(kept)
    # A number is named by the word before it, as in `step-1000`.
    for places in (range(last - 1, -1, -1), range(last + 1, len(parts))):
        for place in places:
            if len(_joined(parts, kept | {place})) > room:
                break
            kept.add(place)
    return _joined(parts, kept)


def _joined(parts: Sequence[str], kept: set[int]) -> str:
    text = "".join(part if place in kept else _GAP for place, part in enumerate(parts))
    return re.sub(rf"{_GAP}[\W_]*", _GAP, text)
