"""Training steps, read from the ends of models' names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

# `wan2.1` is a version. The brackets tell apart runs of one name.
_NUMBERED = re.compile(r"(.*?)(?<!\d)(?<!\d\.)([0-9]{1,15})( \(.*\))?", re.DOTALL)


class Step(NamedTuple):
    training: str
    """The rest of the name, which the checkpoints of one training run share."""
    number: int


def steps_of(models: Sequence[str]) -> dict[str, Step]:
    """The models whose names differ from another's only in their last number, in order."""
    matches = filter(None, map(_NUMBERED.fullmatch, models))
    steps = {one[0]: Step(one[1] + (one[3] or ""), int(one[2])) for one in matches}
    sizes = Counter(step.training for step in steps.values())
    return {
        model: step
        for model, step in sorted(steps.items(), key=lambda item: item[1])
        if sizes[step.training] > 1
    }
