"""Takes the user's folders out of what is made to be shared."""

import re
from typing import Any

_ROOT = r"(?:file:/*|(?<![^\s\"'`(\[{=,:;\u2068]))(?:/|[A-Za-z]:[\\/]+|\\{2,})"
# A folder's name may contain spaces, but not what ends a path in a sentence.
_FOLDER = r"(?!\s)(?:(?!: |\.\w{1,5},? )[^\\/\n\"`])+(?<![\s'(=:])[\\/]+"
_FOLDERS = re.compile(rf"{_ROOT}(?:{_FOLDER})+(?=[^\s\\/])")


def without_folders(text: str) -> str:
    """Cut each absolute path, of any system, down to its last name."""
    return _FOLDERS.sub("", text) if "/" in text or "\\" in text else text


def shareable(data: Any) -> Any:
    """Plain data with `without_folders` applied to all its text."""
    if isinstance(data, str):
        return without_folders(data)
    if isinstance(data, dict):
        return {shareable(key): shareable(value) for key, value in data.items()}
    return list(map(shareable, data)) if isinstance(data, list | tuple) else data
