"""What an audit found, and the rule that turns changes of score into verdicts."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, TypeAlias

import attrs

from ..._contract.results import Raw, Result, Status
from ..._io.plain_data import plain

MARGIN = 2.0
"""The least change that counts, in points out of 100."""
RULE = (
    f"A fault is rewarded if the mean score rises by {MARGIN:g} points or more at any grade. It is "
    "caught if the mean falls that much at the strong grade, with most clips falling, and "
    "otherwise missed. Under a harmless change the score is stable if the clips move by less than "
    f"{MARGIN:g} points on average, in either direction, and none fails."
)

Verdict: TypeAlias = Literal[
    "caught", "missed", "rewarded", "stable", "sensitive", "failed", "untested"
]


@attrs.frozen
class Reading:
    """One metric on one version of one clip. Unless it was measured, `error` says why not."""

    status: Status
    value: float | None
    """The score out of 100 or, of a metric that is not ranked, `raw` if that is one number."""
    raw: Raw | None = None
    error: str | None = None

    @classmethod
    def of(cls, result: Result) -> "Reading":
        value = None if isinstance(result.raw, dict) else result.raw
        if result.normalized is not None:
            value = 100 * result.normalized
        return cls(result.eligibility_status, value, result.raw, result.error)


@attrs.frozen(kw_only=True)
class Step:
    """A change at one amount, on the clips whose originals have a value."""

    amount: float
    change: float | None
    """The mean of `changes`, or None if there are none."""
    changes: Mapping[str, float]
    """How far the value moved, for each clip that still has one."""
    failed_count: int
    readings: Mapping[str, Reading] = attrs.field(repr=False)

    @classmethod
    def of(
        cls, amount: float, originals: Mapping[str, Reading], readings: Mapping[str, Reading]
    ) -> "Step":
        before = {clip: one.value for clip, one in originals.items() if one.value is not None}
        after = {clip: readings[clip] for clip in before}
        changes = {c: one.value - before[c] for c, one in after.items() if one.value is not None}
        return cls(
            amount=amount,
            change=fmean(changes.values()) if changes else None,
            changes=changes,
            failed_count=sum(one.status == "failed" for one in after.values()),
            readings=after,
        )

    @property
    def falls(self) -> bool:
        falling = sum(change < 0 for change in self.changes.values())
        return (self.change or 0) <= -MARGIN and 2 * falling > len(self.changes)


def verdict(steps: Sequence[Step], *, harmless: bool) -> Verdict:
    """Apply `RULE`, unless half of the clips fail at the strongest step or none could be tried."""
    last = steps[-1]
    if not harmless and any((step.change or 0) >= MARGIN for step in steps):
        return "rewarded"
    if last.failed_count >= len(last.changes):
        return "failed" if last.failed_count else "untested"
    if harmless:
        steady = fmean(map(abs, last.changes.values())) < MARGIN and not last.failed_count
        return "stable" if steady else "sensitive"
    return "caught" if last.falls else "missed"


@attrs.frozen(kw_only=True)
class Response:
    """How a metric answers one change, from its mildest step to its strongest."""

    harmless: bool
    verdict: Verdict | None
    """None for a metric that is not ranked, since neither direction is the better one."""
    steps: tuple[Step, ...]


@attrs.frozen(kw_only=True)
class Findings:
    """One metric's part of an audit. `responses` is empty if no original has a value."""

    backend: str
    policy: str
    normalization: str | None
    """None for a metric that is not ranked, whose values are raw."""
    baseline: float | None
    """The mean value of the originals."""
    originals: Mapping[str, Reading] = attrs.field(repr=False)
    responses: Mapping[str, Response] = attrs.field(repr=False)
    notes: tuple[str, ...]


@attrs.frozen(kw_only=True)
class Failure:
    """A metric without a number for a clip. `change` and `amount` are None for the original."""

    sample_id: str
    metric: str
    change: str | None
    amount: float | None
    error: str


@attrs.frozen(kw_only=True)
class Audit:
    """How each metric responds to faults, and to harmless changes, in a set of clips."""

    sample_ids: tuple[str, ...]
    seed: int
    frames: Mapping[str, int | None]
    """The frame window."""
    metrics: Mapping[str, Findings]
    failures: tuple[Failure, ...]

    def verdicts(self, metric: str) -> dict[str, Verdict]:
        """By the name of the change. Empty if the metric is not ranked or measured no clip."""
        responses = self.metrics[metric].responses
        return {name: one.verdict for name, one in responses.items() if one.verdict}

    def to_dict(self) -> dict[str, Any]:
        """What `worldatlas audit --json` prints."""
        return {"rule": RULE, **plain(self)}
