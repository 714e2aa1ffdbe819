"""Reads settings as users write them: a TOML file, or keys such as `frames.start`."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from ..._contract.errors import UsageError
from ..._io.files import read_text

FORMAT_VERSION = 1

_MAX_MIB = 1
"""Every setting of every plugin fits in a hundredth of this."""


@attrs.frozen
class Setting:
    """A value as it was given. A relative path in it starts from the folder of `file`."""

    value: Any
    file: Path | None = None

    @property
    def where(self) -> str:
        return f" in {self.file}" if self.file else ""


def flatten(tables: Mapping[str, Any], file: Path | None = None) -> Iterator[tuple[str, Setting]]:
    """Yield each value under `table.key` or a bare `key`, whatever the case it was typed in."""
    for name, content in tables.items():
        entries = content.items() if isinstance(content, Mapping) else [("", content)]
        for key, value in entries:
            parts = [part.strip().lower().replace("-", "_") for part in (name, key) if part]
            yield ".".join(parts), Setting(value, file)


def read_file(path: Path) -> dict[str, Setting]:
    """Read a configuration file. One that states no format version is of version 1."""
    try:
        tables = tomllib.loads(read_text(path, _MAX_MIB))
    except RecursionError:
        raise UsageError(f"{path} nests its lists or tables too deeply to be read.") from None
    except ValueError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, single ones if it "
            "has backslashes, and decimals need a point."
        ) from None
    settings: dict[str, Setting] = {}
    for key, setting in flatten(tables, path.absolute()):
        if settings.setdefault(key, setting) is not setting:
            raise UsageError(f"{path} sets `{key}` twice.")
    version = settings.pop("format_version", Setting(1)).value
    if str(version) != str(FORMAT_VERSION):
        raise UsageError(
            f"{path} has format_version {version!r}, and this worldatlas-core reads version "
            f"{FORMAT_VERSION}. Upgrade it."
        )
    return settings
