"""The ways in which a job or one measurement can end without a number."""

import difflib
from collections.abc import Iterable
from pathlib import PurePath


class WorldAtlasError(Exception):
    """Base of the errors whose message is written for the user."""


class UsageError(WorldAtlasError):
    """The job cannot start: a bad setting, input or folder. The command exits with status 2."""


class SampleError(WorldAtlasError):
    """This sample cannot be measured. Its result is `failed` and the job goes on."""


class NotApplicable(WorldAtlasError):
    """The metric has no meaning for this sample. Its result is `not_applicable`."""


class Unavailable(WorldAtlasError):
    """A backend lacks a library, weights or a device. `remedy` is the exact thing to do."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}. {self.remedy}"


def describe(error: BaseException) -> str:
    """Word an error for a result. Unforeseen ones keep their type, which is often the cause."""
    if isinstance(error, WorldAtlasError):
        return str(error)
    if isinstance(error, OSError) and isinstance(error.filename, str | PurePath):
        return f"{type(error).__name__}: {error.strerror}: {PurePath(error.filename).name}"
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def suggestion(name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    """An error for a name that is not among the known ones, with the likeliest of them."""
    names = sorted(known)
    listed = ", ".join(names) or "none"
    return UsageError(f"Unknown {what} `{name}`.{suggestion(name, names)} Known: {listed}.")
