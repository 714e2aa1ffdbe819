"""The size, type and marks that all figures share, and how they are saved."""

import io
import itertools
import textwrap
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import attrs
import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from ..._analysis.means.cells import Cell
from ..._analysis.tables import words
from ..._analysis.tables.grid import Column
from ..._io.files import slug, write_atomically
from ..._io.notices import log, one_line


class Drawn(NamedTuple):
    figure: Figure
    caption: Sequence[str]
    """Sentences that a paper must print below it."""


Named: TypeAlias = tuple[str, Drawn]
"""The start of a file's name, and what it shows."""

CAPTION_SUFFIX = ".caption.txt"

_WIDTH = 3.25
"""Inches: a column of CVPR, ICCV or ICML."""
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


def canvas(height: float) -> Figure:
    """An empty figure, `height` inches high."""
    return Figure(figsize=(_WIDTH, height), layout="constrained")


def caption(column: Column, subject: str, notes: Iterable[str]) -> list[str]:
    """What a figure of all the column's models shows, and then how that was measured."""
    cells = list(column.cells.values())
    first = words.caption(f"{column.label}: {subject}", cells, intervals=False)
    return [f"{first}.", *notes, *words.legend(cells, bold=False), *method_notes(column)]


def method_notes(column: Column) -> list[str]:
    cells = column.cells.values()
    remarks = words.shared_notes((cell.model, cell.notes) for cell in cells)
    return ["", *remarks, *words.general_notes(cells), f"Method: {column.method}."]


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
    aside = ", ".join(filter(None, [column.head.aside, column.head.unit]))
    head = attrs.evolve(column.head, unit=aside)
    return wrapped(str(head), 2 * _NAME_LETTERS)


def legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    drawn = figure.legend(handles, [""] * len(names), loc="outside upper center", ncols=2)
    for text, name in zip(drawn.get_texts(), names, strict=True):
        text.set_text(name)  # Given directly, a name that starts with `_` may be left out.


def legend_height(names: Sequence[str]) -> float:
    """Inches."""
    return (_LINE_HEIGHT + 0.04) * (sum(name.count("\n") + 1 for name in names) + 1) / 2


def draw_floor(line: Callable[..., Artist], cells: Iterable[Cell]) -> list[str]:
    """Draw a set metric's floor, if it is for as many videos as a model has. Say what it is."""
    known = [cell for cell in cells if cell.floor is not None]
    floors = {cell.floor for cell in known if cell.floor_count == cell.numeric_count}
    for floor in floors:
        line(floor, color="0.4", ls="--", lw=0.7)
    return [*words.sentence([words.FLOOR] * bool(known) + ["it is the dashed line"] * bool(floors))]


def stem(column: Column, *parts: str) -> str:
    return "-".join(map(slug, [*column.name.split("/"), *parts]))


def write_figures(figures: Iterable[Named], folder: Path, format: str) -> list[Path]:
    """Save each figure and its caption, whatever the user's own settings of matplotlib are."""
    paths: dict[str, Path] = {}
    style = matplotlib.style.context(["default", _STYLE])
    with style, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        for start, (figure, sentences) in figures:
            names = itertools.chain([start], (f"{start}-{n}" for n in itertools.count(2)))
            name = next(name for name in names if name.lower() not in paths)
            buffer = io.BytesIO()
            figure.savefig(buffer, format=format, metadata=_UNDATED.get(format))
            path = paths[name.lower()] = folder / f"{name}.{format}"
            write_atomically(path, buffer.getvalue())
            text = "".join(f"{one_line(sentence)}\n" for sentence in sentences)
            write_atomically(folder / f"{name}{CAPTION_SUFFIX}", text.encode())
    for message in dict.fromkeys(str(one.message) for one in caught):
        log.warning("matplotlib: %s", message)
    return list(paths.values())
