"""Finds each video's case: all that the model was given, whatever the seed.

A case is the field `case`; or else the prompt, with the other things that were given; or else
the id, less what generators add to tell their outputs apart.
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import attrs

from .._contract.errors import UsageError
from .._contract.results import Row
from .._contract.samples import Sample
from .folders import composed
from .notices import log, some

FIELD = "case"
GIVEN = ("reference_path", "path", "gt_video", "gt_poses", "camera_path", "actions", "inputs_hash")
"""What a model is given besides the prompt. The last stands for what is too large for a row."""

_MOMENT = r"[\W_]?".join(
    [r"(?<!\d)20\d\d", "(?:0[1-9]|1[0-2])", r"[0-3]\d", r"T?[0-2]\d", r"[0-5]\d", r"[0-5]\d(?!\d)"]
)
_ADDED = re.compile(rf"[-_ ]?(?:{_MOMENT}|(?<![a-z])seed[-_=]?\d+)", re.IGNORECASE)
_WAN = re.compile(rf"\w+-(?:(?:A14B|5B)_\d+.\d+|[\d.]+B_\d+.\d+_\d+)_\d+_(.+)_{_MOMENT}")
"""The task, the size, counts of GPUs (one in Wan 2.2, two in 2.1), the prompt and the time."""
NUMBERED = re.compile(r"(.*[^/])-(\d{1,4})", re.DOTALL)


class Stated(NamedTuple):
    """What a manifest says of a video's case."""

    case: str
    prompt: str
    given: tuple[str, ...]
    """A text for each field of `GIVEN`."""


def stated_case(row: Row) -> Stated | None:
    """None if the row says nothing that bears on its case."""
    own = {"prompt_target": row.prompt_target, "reference_path": row.reference_path}
    if not (row.fields or row.path or any(own.values())):
        return None
    return stated_in({**row.fields, **own, "path": row.path})


def stated_in(fields: Mapping[str, Any]) -> Stated:
    values = map(fields.get, (FIELD, "prompt", "prompt_target", *GIVEN))
    case, prompt, target, *given = ["" if one is None else _text(one) for one in values]
    return Stated(case, prompt or target, tuple(given))


def find_cases(stated: Mapping[str, Stated | None]) -> dict[str, str]:
    """The case of each id of one model. If all are one case, each video counts on its own."""
    found = named_cases(stated)
    said = {name: one for name, one in stated.items() if one}
    short = [_shortened(texts) for texts in zip(*(one.given for one in said.values()), strict=True)]
    givens: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for name, one in said.items():
        givens[found[name]].add(one.given)
    for name, one in said.items():
        if one.case:
            found[name] = one.case
        elif one.prompt:
            given = "; ".join(own[text] for own, text in zip(short, one.given, strict=True) if text)
            found[name] = f"{one.prompt} ({given})" if given else one.prompt
        elif len(givens[found[name]]) > 1:  # Alike in name, but they were given other things.
            found[name] = name
    return {name: name for name in found} if len(set(found.values())) == 1 < len(found) else found


def named_cases(ids: Iterable[str]) -> dict[str, str]:
    """Each id less a date and time, a word such as `seed7`, and a final `-N` that counts seeds.

    `-N` counts seeds if several names have the same run of numbers from 0.
    """
    names = {name: _without_additions(name) for name in ids}
    numbered = {name: match for name, left in names.items() if (match := NUMBERED.fullmatch(left))}
    numbers: dict[str, set[int]] = defaultdict(set)
    for match in numbered.values():
        numbers[match[1]].add(int(match[2]))
    runs = Counter(len(own) for own in numbers.values() if max(own) < len(own))
    seeds = max((length for length, count in runs.items() if count > 1), default=0)
    cases = {stem for stem, own in numbers.items() if min(own) < seeds}
    return names | {name: match[1] for name, match in numbered.items() if match[1] in cases}


def matched(pattern: str | None, ids: Iterable[str]) -> dict[str, str]:
    """The first group of `--case` in each id that has one."""
    if pattern is None:
        return {}
    example = "as in --case '^(\\d+)_'"
    try:
        compiled = re.compile(composed(pattern))
    except re.error as error:
        raise UsageError(f"--case `{pattern}` is not a regular expression: {error}.") from None
    if not compiled.groups:
        raise UsageError(f"--case `{pattern}` needs brackets around the case, {example}.")
    return {name: match[1] for name in ids if (match := compiled.search(name)) and match[1]}


def with_cases(samples: list[Sample], pattern: str) -> list[Sample]:
    """Give each sample that has no `case` the one that `--case` finds in its id."""
    found = matched(pattern, [sample.id for sample in samples])
    others = [s.id for s in samples if s.id not in found and not _text(s.fields.get(FIELD))]
    if not found:
        listed = some([sample.id for sample in samples])
        raise UsageError(f"--case `{pattern}` matches none of the ids: {listed}.")
    if others:
        log.warning("--case does not match %s, whose case is found as usual.", some(others))
    return [
        attrs.evolve(sample, fields={**sample.fields, FIELD: found[sample.id]})
        if sample.id in found and not _text(sample.fields.get(FIELD))
        else sample
        for sample in samples
    ]


@functools.lru_cache(maxsize=1 << 16)
def _without_additions(name: str) -> str:
    folder, slash, last = name.rpartition("/")
    wan = _WAN.fullmatch(last)
    left = folder + slash + wan[1].replace("_", " ") if wan else name
    if (left := _ADDED.sub("", left)) == name:
        return name
    return "/".join(filter(None, (part.strip("-_ ") for part in left.split("/")))) or name


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return "" if value is None else composed(" ".join(str(value).split()))


def _shortened(texts: Iterable[str]) -> dict[str, str]:
    """Each path by as few last parts as tell all apart, since models may be in other folders."""
    parts = {text: _parts(text) for text in set(texts)}
    depth = 1
    while len({own[-depth:] for own in parts.values()}) < len(set(parts.values())):
        depth += 1
    return {text: "/".join(own[-depth:]) for text, own in parts.items()}


def _parts(text: str) -> tuple[str, ...]:
    return tuple(re.sub(r" ?[,;|] ?", ", ", text).replace("\\", "/").split("/"))
