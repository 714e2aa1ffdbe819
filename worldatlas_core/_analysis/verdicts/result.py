"""What the results of `leaderboard`, `compare` and `calibrate` have in common."""

from typing import Any

import attrs

from ..._io.notices import log
from ..._io.plain_data import plain


@attrs.frozen(kw_only=True)
class AnalysisResult:
    warnings: tuple[str, ...] = ()
    """Why the numbers may mislead. They are logged too."""

    def to_dict(self) -> dict[str, Any]:
        """The data that the command prints with `--json`."""
        data: dict[str, Any] = plain(self)
        data["warnings"] = data.pop("warnings")  # Last, after what they are about.
        return data


def announce(warnings: list[str]) -> tuple[str, ...]:
    """Log each warning once, and return them without repeats."""
    distinct = tuple(dict.fromkeys(warnings))
    for warning in distinct:
        log.warning("Warning: %s", warning)
    return distinct
