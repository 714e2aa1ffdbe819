"""A leaderboard as a LaTeX table, which needs only the package booktabs."""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from .._io.notices import log, printable, some
from .benchmark.rules import NOT_COMPARABLE
from .comparability import Method
from .leaderboard import Leaderboard
from .motion import ESTIMATED, MOTION_NOTE
from .text_tables import raw_text
from .wide import (
    BOLD_NOTE,
    BOLD_NOTE_WITH_STILL,
    STILL_NOTE,
    Column,
    Grid,
    RowKey,
    grid,
    subset_text,
)

_MOST_IN_ONE_COLUMN = 4
"""Columns of numbers that fit beside short names in half a page."""
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # Bare, the first two would be read as an argument of the `\\` that ends the row above.
    **{sign: f"{{{sign}}}" for sign in "[*]"},
    **{chr(0x3B1 + n): rf"$\{name}$" for n, name in enumerate(_GREEK.split()) if name != "o"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "\N{DOWNWARDS ARROW}": r"$\downarrow$",
    "\N{UPWARDS ARROW}": r"$\uparrow$",
}
_LIGATURE = re.compile(r"([-',])(?=\1)")
_BEYOND_PDFLATEX = re.compile(r"[^\x00-\u017f\u2010-\u2015\u2018\u2019\u201c\u201d]")


def to_latex(board: Leaderboard) -> str:
    table = grid(board)
    environment = "table*" if len(list(_heads(table))) > _MOST_IN_ONE_COLUMN else "table"
    body = [
        rf"\begin{{{environment}}}",
        r"\centering",
        rf"\caption{{{' '.join(_caption(table))}}}",
        r"\small",
        r"\setlength{\tabcolsep}{4pt}",
        r"\renewcommand{\arraystretch}{1.25}",
        *_tabular(table),
        r"\par\smallskip",
        r"\parbox{\linewidth}{\footnotesize\raggedright",
        *_notes(table, board),
        "}",
        rf"\end{{{environment}}}",
    ]
    comments = [r"Needs \usepackage{booktabs}.", *(f"Warning: {one}" for one in board.warnings)]
    if foreign := list(dict.fromkeys(_BEYOND_PDFLATEX.findall("".join(body)))):
        comments.append(f"pdfLaTeX cannot set {some(foreign)}: use LuaLaTeX, with a font that can.")
        log.warning("Warning: %s", comments[-1])
    return "".join(f"{line}\n" for line in [*(f"% {_one_line(c)}" for c in comments), *body])


def _one_line(text: str) -> str:
    return " ".join(printable(unicodedata.normalize("NFC", text)).split())


def _escaped(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", _one_line(text).translate(str.maketrans(_ESCAPES)))


def _heads(table: Grid) -> Iterator[tuple[str, str, str]]:
    """The suite, head and unit of each column of numbers."""
    for index, column in enumerate(table.columns):
        yield column.suite, f"{column.short_label} {column.arrow}", column.unit or ""
        if table.motions_after(index):
            yield column.suite, "Motion", "%"


def _tabular(table: Grid) -> Iterator[str]:
    names = ["Model", "Videos"] if table.broken_down else ["Model"]
    heads = list(_heads(table))
    yield rf"\begin{{tabular}}{{{'l' * len(names)}{'r' * len(heads)}}}"
    yield r"\toprule"
    if any(column.suite_shown for column in table.columns):
        spans, rules, last = [], [], len(names)
        for suite, own in itertools.groupby(suite for suite, _, _ in heads):
            first, last = last + 1, last + len(list(own))
            spans.append(rf"\multicolumn{{{last - first + 1}}}{{c}}{{{_escaped(suite)}}}")
            rules.append(rf"\cmidrule(lr){{{first}-{last}}}")
        yield _line([""] * len(names) + spans)
        yield " ".join(rules)
    yield _line(names + [_head(head, unit) for _, head, unit in heads])
    for _, rows in itertools.groupby(table.rows, lambda row: row[1]):
        yield r"\midrule"
        for row in rows:
            entries = [_escaped(text) for text in (row[0], subset_text(row))[: len(names)]]
            for index, column in enumerate(table.columns):
                entries.append(_entry(column, row))
                if motions := table.motions_after(index):
                    entries.append(motions.get(row, "--").rstrip("%").replace("~", r"$\sim$"))
            yield _line(entries)
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _head(head: str, unit: str) -> str:
    if not unit:
        return _escaped(head)
    return rf"\shortstack[r]{{{_escaped(head)}\\\scriptsize({_escaped(unit)})}}"


def _line(entries: list[str]) -> str:
    return " & ".join(entries) + r" \\"


def _entry(column: Column, row: RowKey) -> str:
    if mean := column.means.get(row):
        return _escaped(raw_text(mean.raw_mean))
    if (cell := column.cells.get(row)) is None:
        return "--"
    text = format(cell.score, column.style).replace("-", "$-$")
    if column.is_best(row):
        text = rf"\textbf{{{text}}}"
    if cell.interval:
        low, high = (format(end, column.style) for end in cell.interval)
        text += rf"$\,_{{{low}}}^{{{high}}}$"
    return r"$^\dagger$" * cell.moves_little + text


def _caption(table: Grid) -> Iterator[str]:
    if any(column.unit for column in table.columns):
        yield "Scores are out of 100 unless a unit is given."
    else:
        yield "Scores out of 100."
    if any(cell.interval for column in table.columns for cell in column.cells.values()):
        yield r"The small figures are the ends of a 95\% bootstrap interval over videos."
    if table.has_bold:
        yield BOLD_NOTE_WITH_STILL if table.has_still else BOLD_NOTE


def _notes(table: Grid, board: Leaderboard) -> Iterator[str]:
    if table.has_still:
        yield rf"$^\dagger${STILL_NOTE}"
    if any(column.motions() for column in table.columns):
        yield _escaped(MOTION_NOTE)
    if any(cell.motion_estimated for cell in board.cells):
        yield _escaped(ESTIMATED).replace(_ESCAPES["~"], r"$\sim$")
    yield from map(_escaped, table.notes())
    yield from map(_escaped, _methods(table))
    if board.diagnostic:
        yield NOT_COMPARABLE


def _methods(table: Grid) -> Iterator[str]:
    """A sentence for the columns of each method and number of videos."""
    labels: dict[str, list[str]] = {}
    for column in table.columns:
        entries = column.entries.items()
        counts = [n for row, one in entries if not row[1] and (n := one.numeric_count)]
        videos = " to ".join(map(str, sorted({min(counts), max(counts)}))) if counts else ""
        method = column.method
        if isinstance(method, Method):
            parts = [f"{method.aggregation} of {videos} videos" if videos else "", str(method)]
        else:
            parts = [f"raw mean of {videos} videos, not ranked", f"backend {method}"]
        labels.setdefault("; ".join(filter(None, parts)), []).append(column.label)
    return (f"{', '.join(names)}: {method}." for method, names in labels.items())
