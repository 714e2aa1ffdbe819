"""Keeps the user's folders out of reports, tables and exports, and their words as they are.

No text is searched for what looks like a path. A value that is a path is cut to its last name.
Our own messages name a file without its folders, but a library's, a plugin's or an earlier
release's may not, so messages lose the folders that the run is known to have used.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any

import attrs

from .._contract.results import Row

_PATH_FIELDS = {"prediction_path", "reference_path", "path", "gt_video"}
_WORD_FIELDS = {"model", "sample_id", "suite", "case", "prompt", "prompt_target"}
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,10}")


def _absolute(value: object) -> PurePath | None:
    """The value as a path of the system that wrote it, if it starts at a root or at `~`."""
    text = str(value) if isinstance(value, str | PurePath) else ""
    if text.startswith(("/", "~/")):
        return PurePosixPath(text)
    on_windows = text[1:2] in (":", "\\") and PureWindowsPath(text).is_absolute()
    return PureWindowsPath(text) if on_windows else None


def file_name(value: Any) -> Any:
    """For what is known to be a path: its last name, if it is absolute."""
    return path.name if (path := _absolute(value)) else value


def shared_value(value: Any) -> Any:
    """For plain data of unknown meaning. A path is cut if it has an extension, or exists."""
    if isinstance(value, Mapping):
        return shared_fields(value)
    if isinstance(value, list | tuple):
        return list(map(shared_value, value))
    path = _absolute(value)
    is_path = path and (_EXTENSION.fullmatch(path.suffix) or os.path.exists(path))  # noqa: PTH110
    return file_name(value) if is_path else value


def shared_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The columns of a manifest or of an export."""
    rules = dict.fromkeys(_PATH_FIELDS, file_name) | dict.fromkeys(_WORD_FIELDS, lambda text: text)
    return {name: rules.get(name, shared_value)(value) for name, value in fields.items()}


def shared_message(message: str, *known: object) -> str:
    """A message without the home folder, and those above any path in the data `known`."""
    paths = _paths([*known, Path.home() / "_"])
    folders = {str(one / "_")[:-1] for path in paths for one in (path, *path.parents[:-1])}
    either = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    return re.sub(rf"(?<![\w./])(?:{either})", "", message)


def _paths(values: Iterable[object]) -> Iterator[PurePath]:
    for value in values:
        if isinstance(value, Mapping | list | tuple):
            yield from _paths(value.values() if isinstance(value, Mapping) else value)
        elif (path := _absolute(value)) and path.name:
            yield path


def shared_row(row: Row, info: Mapping[str, Any]) -> Row:
    """The row with `shared_message` applied to its errors and variants. `info` is its run's."""
    said = f"{row.error}" + "".join([f"{r.error}{r.variant}" for r in row.metrics.values()])
    if "/" not in said and "\\" not in said:
        return row
    job = {key: value for key, value in (info.get("job") or {}).items() if key != "sample_ids"}
    fields = [value for name, value in row.fields.items() if name not in _WORD_FIELDS]
    known = row.prediction_path, row.reference_path, row.path, fields, job, info.get("settings")

    def cut(message: Any) -> Any:
        return message and shared_message(message, *known)

    results = {
        name: attrs.evolve(result, error=cut(result.error), variant=cut(result.variant))
        for name, result in row.metrics.items()
    }
    return attrs.evolve(row, error=cut(row.error), metrics=results)
