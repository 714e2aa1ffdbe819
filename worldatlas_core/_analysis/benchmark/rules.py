"""How the benchmark's leaderboard treats results, where ours must follow it."""

from ..._contract.results import Result

NOT_COMPARABLE = "Diagnostic scores are not comparable with the published leaderboard."


def from_benchmark(result: Result) -> bool:
    """Its own reports name no policy."""
    return result.policy is None


def pooled_status(result: Result) -> str:
    """The benchmark averages a stray diagnostic result of its own with the official ones."""
    return "official" if from_benchmark(result) else result.eligibility_status
