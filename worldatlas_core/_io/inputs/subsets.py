"""Takes part of a job: a fixed subset of its samples, or one shard."""

from collections.abc import Sequence

import attrs

from ..._contract.errors import UsageError
from ..._contract.samples import Sample
from ..cases import named_cases, stated_in
from ..plain_data import digest


def limited(samples: Sequence[Sample], limit: int | None) -> list[Sample]:
    """The `limit` samples that hash lowest, in input order. A larger limit only adds.

    The case is hashed first, so that models that name their videos differently get the same.
    """
    if limit is None:
        return list(samples)
    if limit < 1:
        raise UsageError(f"The limit must be at least 1, not {limit}.")
    named = named_cases(sample.id for sample in samples)
    keys = [(digest(stated_in(s.fields).case or named[s.id]), digest(s.id), s.id) for s in samples]
    chosen = {name for _, _, name in sorted(keys)[:limit]}
    return [sample for sample in samples if sample.id in chosen]


@attrs.frozen
class Shard:
    """Every `count`th sample, from the one at `index`."""

    index: int
    count: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Read `I/N`. `N/N` is `0/N`, so arrays counted from 0 and from 1 both cover a job."""
        index, _, count = (part.strip() for part in text.partition("/"))
        if not (index.isdecimal() and count.isdecimal() and 0 < int(count) >= int(index)):
            raise UsageError(f"A shard is I/N with I from 0 to N, such as 2/8, not `{text}`.")
        return cls(int(index) % int(count), int(count))

    def take(self, samples: Sequence[Sample]) -> list[Sample]:
        return list(samples[self.index :: self.count])

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"
