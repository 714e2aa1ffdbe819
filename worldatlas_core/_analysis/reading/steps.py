"""Training steps, read from models' names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = r"(?<!\d)(?<!\d\.)(?P<step>(?P<number>[0-9]{1,15})(?P<thousands>k(?![a-z]))?)(?!\.?\d)"
_WORD_START = r"(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))"
_STATED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_WORD_START}(?:steps?|iter(?:ation)?s?)[-_= ]?{_NUMBER}",
        rf"{_NUMBER}[-_ ]?(?:steps|iter(?:ation)?s)(?![a-z])",
        rf"{_WORD_START}(?:checkpoint|ckpt)[-_= ]?{_NUMBER}",
        rf"{_WORD_START}epoch[-_= ]?{_NUMBER}",
    )
]
"""The ways in which a name says that a number counts training, the finest count first."""
# `wan2.1` is a version, and `wan_14b` a size. The brackets tell apart runs of one name.
_LAST = re.compile(
    rf"{_NUMBER}(?<!k)(?=([-_]ema)?(\.[a-z]+)?( \(.*\))?\Z)", re.IGNORECASE | re.DOTALL
)
_LOGGED = re.compile(r"(epoch[-_= ]?)\d+|((?:loss|val[_/]\w+=)[-_=]?)\d+\.\d+", re.IGNORECASE)
"""Other numbers that change within one run, as in `epoch=1-step=500-val_loss=0.31`."""


class Step(NamedTuple):
    training: str
    """What the checkpoints of one training run share: the name, with a star for each count."""
    number: int


def states_a_step(name: str) -> bool:
    """Whether it is a checkpoint's name, even with no other beside it."""
    return any(pattern.search(name) for pattern in _STATED)


def steps_of(models: Sequence[str]) -> dict[str, Step]:
    """The models whose names differ from another's only in how far training has come, in order."""
    found: dict[str, Step] = {}
    for pattern in (*_STATED, _LAST):  # `25_steps_ckpt_500` may count the sampler's steps first.
        left = [m for m in models if m not in found and not (pattern is _LAST and states_a_step(m))]
        matches = map(pattern.search, left)
        steps = {match.string: _step(match) for match in matches if match}
        sizes = Counter(step.training for step in set(steps.values()))
        found |= {model: step for model, step in steps.items() if sizes[step.training] > 1}
    return dict(sorted(found.items(), key=lambda item: item[1]))


def _step(match: re.Match[str]) -> Step:
    start, end = match.span("step")
    training = _LOGGED.sub(r"\1\2*", f"{match.string[:start]}*{match.string[end:]}")
    return Step(training, int(match["number"]) * (1000 if match["thousands"] else 1))
