"""A table as LaTeX, which needs only the package booktabs."""

import itertools
import re
from collections.abc import Iterable, Iterator

from pylatexenc.latexencode import UnicodeToLatexEncoder

from ..._io.notices import log, one_line, some
from .table import BLANK, Figure, Head, Table

_HALF_A_PAGE, _A_PAGE = 50, 105
"""Widths in digits of 9 points: a column of CVPR, and both."""
_SMALL = 0.8
"""The width of a letter in an interval or a detail, in those digits."""
_MOST_LETTERS = 10
"""Of a head on one line: about the width of a score with its interval."""

_ENCODER = UnicodeToLatexEncoder(replacement_latex_protection="braces", unknown_char_warning=False)
# The encoder's macros for other scripts need further packages, so those stay as they are.
_ENCODED = re.compile(r"[ -~\u00a7\u03b1-\u03be\u03c0-\u03c9\u2020\u2021\u2191\u2193]+")
# These would join in a ligature, or be read as an argument of the `\\` that ends the row above.
_BRACED = re.compile(r"[\[\]*]|([-',])(?=\1)")
_BEYOND_PDFLATEX = re.compile(r"[^\x00-\u017f\u2010-\u2015\u2018\u2019\u201c\u201d]")


def to_latex(table: Table, rest: Iterable[Table]) -> str:
    """The other tables are for the author, and stand in comments at the top."""
    width = sum(2 + max(map(_width, own)) for own in zip(table.columns, *table.rows, strict=True))
    environment = "table*" if width > _HALF_A_PAGE else "table"
    note = _escaped(" ".join(table.notes))
    body = [
        rf"\begin{{{environment}}}",
        r"\centering",
        rf"\caption{{{_escaped(table.title)}.}}",
        r"\smallskip\small",
        r"\setlength{\tabcolsep}{4pt}",
        r"\renewcommand{\arraystretch}{1.25}",
        *_tabular(table),
        *[rf"\par\smallskip{{\footnotesize {note}\par}}"] * bool(note),
        rf"\end{{{environment}}}",
    ]
    comments = [r"Needs \usepackage{booktabs}.", *(line for one in rest for line in _lines(one))]
    if width > _A_PAGE:
        log.warning("The table may be wider than a page. Give --metrics or --no-intervals.")
    if foreign := list(dict.fromkeys(_BEYOND_PDFLATEX.findall("".join(body)))):
        comments.append(f"pdfLaTeX cannot set {some(foreign)}: use LuaLaTeX, with a font that can.")
        log.warning("Warning: %s", comments[-1])
    return "".join(f"{line}\n" for line in [*(f"% {one_line(c)}" for c in comments), *body])


def _width(entry: Head | Figure | str) -> float:
    if isinstance(entry, Head):
        return max(*(len(line) + 2 for line in _folded(entry)), _SMALL * len(entry.unit))
    if isinstance(entry, str):
        return len(entry)
    interval = _SMALL * max(map(len, entry.interval), default=0)
    return max(len(entry.text + entry.mark) + interval, _SMALL * len(entry.detail))


def _lines(table: Table) -> Iterator[str]:
    yield f"{table.title}:"
    rows = (", ".join(map(str, row)) for row in table.rows)
    yield from (f"  {line}" for line in (*rows, *table.notes, *table.small_print))


def _escaped(text: str) -> str:
    line = one_line(text)
    encoded = _ENCODED.sub(lambda run: _ENCODER.unicode_to_latex(run[0]), line)
    # In LaTeX's default font, a bare `|` is a dash and a bare backtick is a quotation mark.
    encoded = encoded.replace("|", r"{\textbar}").replace("`", r"{\textasciigrave}")
    return _BRACED.sub(r"{\g<0>}", encoded)


def _tabular(table: Table) -> Iterator[str]:
    yield rf"\begin{{tabular}}{{{''.join('r' if one.numeric else 'l' for one in table.columns)}}}"
    yield r"\toprule"
    if any(head.group for head in table.columns):
        yield from _groups(table.columns)
    yield _line(map(_head, table.columns))
    for number, row in enumerate(table.rows):
        if number == 0 or number in table.breaks:
            yield r"\midrule"
        yield _line(map(_entry, row))
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _groups(heads: list[Head]) -> Iterator[str]:
    spans, rules, last = [], [], 0
    for group, own in itertools.groupby(head.group for head in heads):
        first, last = last + 1, last + len(list(own))
        spans.append(rf"\multicolumn{{{last - first + 1}}}{{c}}{{{_escaped(group)}}}")
        rules += [rf"\cmidrule(lr){{{first}-{last}}}"] if group else []
    yield _line(spans)
    yield " ".join(rules)


def _folded(head: Head) -> list[str]:
    return head.text.split(" ", 1) if len(head.text) > _MOST_LETTERS else [head.text]


def _head(head: Head) -> str:
    *above, last = _folded(head)
    lines = [*map(_escaped, above), _escaped(f"{last} {head.arrow}")]
    lines += [rf"\scriptsize({_escaped(head.unit)})"] * bool(head.unit)
    return _stacked(lines, "b") if len(lines) > 1 else lines[0]


def _stacked(lines: Iterable[str], anchor: str) -> str:
    return (
        rf"\begin{{tabular}}[{anchor}]{{@{{}}r@{{}}}}" + r"\\[-2pt]".join(lines) + r"\end{tabular}"
    )


def _line(entries: Iterable[str]) -> str:
    return " & ".join(entries) + r" \\"


def _entry(entry: Figure | str) -> str:
    if isinstance(entry, str):
        return "--" if entry == BLANK else _escaped(entry)
    text = entry.text.replace("-", "$-$")
    if entry.bold:
        text = rf"\textbf{{{text}}}"
    if entry.mark:
        text = rf"\textsuperscript{{{_escaped(entry.mark)}}}{text}"
    if entry.interval:
        low, high = entry.interval
        text += rf"$\,_{{{low}}}^{{{high}}}$"
    if entry.detail:
        detail = _escaped(entry.detail).replace("-", "$-$")
        text = _stacked([text, rf"\scriptsize {detail}"], "t")
    return text
