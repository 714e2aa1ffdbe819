"""What a hint adds to a result."""

import attrs

from worldatlas_core import Score


@attrs.frozen
class Hints:
    """Warnings, with the details that back them and the advice that mends them."""

    warnings: tuple[str, ...] = ()
    details: dict[str, object] = attrs.Factory(dict)
    advice: tuple[str, ...] = ()

    def __or__(self, other: "Hints") -> "Hints":
        return Hints(
            self.warnings + other.warnings, self.details | other.details, self.advice + other.advice
        )

    def added_to(self, score: Score) -> Score:
        """The same score, carrying these hints."""
        return attrs.evolve(
            score,
            warnings=list(dict.fromkeys([*score.warnings, *self.warnings])),
            details={**score.details, **self.details},
            advice=[*score.advice, *self.advice],
        )
