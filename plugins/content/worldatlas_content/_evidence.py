"""The metrics' names, and what their backends measure."""

import attrs

from worldatlas_core import Evidence, WarningCode

ALIGNMENT, CONSISTENCY = "prompt_alignment", "subject_consistency"

PROMPT_CUT = WarningCode(
    "prompt_truncated",
    "The prompt is longer than the network reads, so the video was judged on its beginning.",
    "If what matters comes later, give a shorter prompt, such as the one before it was extended.",
)


@attrs.frozen(eq=False)
class PromptSimilarity(Evidence):
    """Cosines between the prompt and the video."""

    frames: list[int]
    """Those that the network saw, counted inside the frame window."""
    cosines: list[float]
    """One for each of them, or a single one from a network that sees them together."""


@attrs.frozen(eq=False)
class SubjectSimilarity(Evidence):
    """Cosines between the frames' features, for each compared frame after the first."""

    frames: list[int]
    """Counted inside the frame window."""
    to_first: list[float]
    to_previous: list[float]
