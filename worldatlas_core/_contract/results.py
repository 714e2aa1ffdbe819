"""What a run records: one row per sample, holding one result per metric."""

from typing import Any, Literal, TypeAlias

import attrs

from .samples import NO_SUITE, VideoInfo

Raw: TypeAlias = float | dict[str, float]
"""A measurement in the metric's own unit: one number, or several named ones."""

Status: TypeAlias = Literal["official", "diagnostic", "not_applicable", "failed"]


# Without slots a frozen record is built much faster, and a leaderboard reads half a million.
@attrs.frozen(kw_only=True, slots=False)
class Result:
    """One metric on one sample. Unless it was measured, `error` says why not."""

    raw: Raw | None = None
    normalized: float | None = None
    backend: str
    details: dict[str, Any] = attrs.Factory(dict)
    protocol_name: str = "segment_random"
    eligibility_status: Status
    error: str | None = None
    policy: str | None = None
    """None in the upstream benchmark's reports, which do not name it."""
    normalization: str | None = None
    variant: str = ""
    """Versions, changed settings and weights that `raw` depends on. Empty when official."""

    @property
    def measured(self) -> bool:
        """Whether `raw` holds a measurement."""
        return self.eligibility_status in ("official", "diagnostic") and self.error is None

    @property
    def warnings(self) -> tuple[str, ...]:
        """Short codes, such as `barely_moves`."""
        return tuple(self.details.get("warnings") or ())

    @property
    def advice(self) -> tuple[str, ...]:
        """What the policy suggests, in sentences."""
        return tuple(self.details.get("advice") or ())


@attrs.frozen(kw_only=True, slots=False)
class Row:
    """One line of `per_sample_scores.jsonl`."""

    sample_id: str
    suite: str = NO_SUITE
    path: str | None = None
    style: str | None = None
    environment: str | None = None
    scene: str | None = None
    motion_category: str | None = None
    prediction_path: str | None = None
    reference_path: str | None = None
    prompt_target: str | None = None
    input_fingerprint: str | None = None
    video_sha256: str | None = None
    video: VideoInfo | None = None
    error: str | None = None
    """Why the video could not be read. Each metric's result repeats it."""
    metrics: dict[str, Result] = attrs.Factory(dict)
    fields: dict[str, Any] = attrs.Factory(dict)
    """The manifest's other columns, such as a seed."""
    fingerprints: dict[str, str] = attrs.Factory(dict)
    """For each metric, a hash of all that its result depends on."""

    @property
    def failed(self) -> bool:
        """Whether the video, or any metric on it, failed."""
        return self.error is not None or any(
            result.eligibility_status == "failed" for result in self.metrics.values()
        )
