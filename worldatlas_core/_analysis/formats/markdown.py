"""Tables as Markdown."""

import re
from collections.abc import Iterable, Iterator

from ..._io.notices import one_line
from .table import Figure, Table

# An underscore inside a word is inert. `://`, `www.` and `@` would become links.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def to_markdown(tables: Iterable[Table]) -> str:
    blocks = (block for table in tables for block in _blocks(table.without_empty_columns()))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(table: Table) -> Iterator[str]:
    yield f"### {_escaped(table.title)}"
    lines = [
        list(map(_escaped, table.columns)),
        ["---:" if head.numeric else "---" for head in table.columns],
        *(list(map(_entry, row)) for row in table.rows),
    ]
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines if line)
    yield "\n".join(map(_bullet, [*table.notes, *table.small_print]))


def _entry(entry: object) -> str:
    if not isinstance(entry, Figure):
        return _escaped(entry)
    score, *rest = map(_escaped, entry.parts())
    return " ".join([f"**{score}**" if entry.bold else score, *rest])


def _bullet(text: str) -> str:
    """A text that starts like a list item would open a list of its own."""
    return "- " + re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _escaped(text))


def _escaped(content: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(content))
