"""Where the benchmark's own reports differ from our rows."""

from typing import Any

from ..._contract.results import Status


def status_of(result: dict[str, Any]) -> Status:
    """The benchmark leaves a result that raised `official`, and its other tools write `missing`."""
    status: Status = result.get("eligibility_status") or "official"
    if status == "not_applicable":
        return status
    return status if status in ("official", "diagnostic") and not result.get("error") else "failed"
