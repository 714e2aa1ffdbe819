"""Where the benchmark's own reports differ from our rows."""

from typing import Any

from ..._contract.results import Result, Status

NOT_COMPARABLE = "Diagnostic scores are not comparable with the published leaderboard."


def status_of(result: dict[str, Any]) -> Status:
    """The benchmark leaves a result that raised `official`, and its other tools write `missing`."""
    status: Status = result.get("eligibility_status") or "official"
    if status == "not_applicable":
        return status
    return status if status in ("official", "diagnostic") and not result.get("error") else "failed"


def from_benchmark(result: Result) -> bool:
    """Its own reports name no policy."""
    return result.policy is None


def pooled_status(result: Result) -> str:
    """The benchmark averages a stray diagnostic result of its own with the official ones."""
    return "official" if from_benchmark(result) else result.eligibility_status
