"""The size, type and marks that all figures share, and how they are saved."""

import io
import itertools
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from ..._analysis.means.cells import Cell
from ..._analysis.reading.scales import Method
from ..._analysis.tables import words
from ..._analysis.tables.grid import Column
from ..._io.files import slug, write_atomically
from ..._io.notices import log, one_line, printable

Named: TypeAlias = tuple[str, Figure]
"""The start of a file's name, and what it shows."""

_WIDTH = 3.25
"""Inches: a column of CVPR, ICCV or ICML."""
_SMALL_PRINT = 6
"""Points."""
_LETTERS_A_LINE = 68
"""Of small print, across the figure."""
_LINE_HEIGHT = 0.11
"""Inches."""
_NAME_LETTERS = 18

_STYLE: dict[str, Any] = {
    "font.size": 7,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "text.parse_math": False,  # A name may hold a dollar sign.
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "worldatlas",
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""So that the same runs give the same bytes."""


def canvas(height: float, column: Column, notes: Iterable[str] = ()) -> Figure:
    """An empty figure, `height` inches above its small print."""
    lines = [
        line
        for note in (*notes, _method(column))
        for line in textwrap.wrap(printable(note), _LETTERS_A_LINE)
    ]
    foot = _LINE_HEIGHT * len(lines) + 0.03
    figure = Figure(figsize=(_WIDTH, height + foot))
    share = foot / (height + foot)
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    figure.text(0.015, share, "\n".join(lines), size=_SMALL_PRINT, color="0.3", va="top")
    return figure


def _method(column: Column) -> str:
    method = column.method
    assert isinstance(method, Method)
    provisional = ", provisional" * any(cell.provisional for cell in column.cells.values())
    return f"Backend {method.backend}, policy {method.policy}; {method.status}{provisional}."


def wrapped(text: str, letters: int, most_lines: int = 3) -> str:
    """Users' text on a few short lines. The middle gives way, as names differ at their ends."""
    line = one_line(text)
    half = letters * most_lines // 2
    if len(line) > 2 * half:
        line = f"{line[: half - 1]}\N{HORIZONTAL ELLIPSIS}{line[-half:]}"
    return "\n".join(textwrap.wrap(line, letters))


def model_label(cell: Cell) -> str:
    return wrapped(cell.model, _NAME_LETTERS) + words.symbols(cell)


def axis_label(column: Column) -> str:
    return wrapped(str(column.head), 2 * _NAME_LETTERS)


def legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    drawn = figure.legend(handles, [""] * len(names), loc="outside upper center", ncols=2)
    for text, name in zip(drawn.get_texts(), names, strict=True):
        text.set_text(name)  # Given directly, a name that starts with `_` may be left out.


def legend_height(names: Sequence[str]) -> float:
    """Inches."""
    return (_LINE_HEIGHT + 0.04) * (sum(name.count("\n") + 1 for name in names) + 1) / 2


def stem(column: Column, *parts: str) -> str:
    return "-".join(map(slug, [*column.name.split("/"), *parts]))


def write_figures(figures: Iterable[Named], folder: Path, format: str) -> list[Path]:
    """Draw and save each figure, whatever the user's own settings of matplotlib are."""
    paths: dict[str, Path] = {}
    style = matplotlib.style.context(["default", _STYLE])
    with style, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        for start, figure in figures:
            names = itertools.chain([start], (f"{start}-{n}" for n in itertools.count(2)))
            name = next(name for name in names if name.lower() not in paths)
            buffer = io.BytesIO()
            figure.savefig(buffer, format=format, metadata=_UNDATED.get(format))
            path = paths[name.lower()] = folder / f"{name}.{format}"
            write_atomically(path, buffer.getvalue())
    for message in dict.fromkeys(str(one.message) for one in caught):
        log.warning("matplotlib: %s", message)
    return list(paths.values())
