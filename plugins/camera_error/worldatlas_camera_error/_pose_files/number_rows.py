"""Poses in text: TUM, KITTI, EuRoC, RealEstate10K, COLMAP, and what a spreadsheet makes of them."""

import itertools
import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import attrs
import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array
from .._text_files import MIB, read_lines, read_text, require_size
from .arrays import from_array
from .formats import FORMATS, MAX_POSES, Reading
from .headers import find_header, names_in, refuse_unknown_header
from .trajectory import Rows, Trajectory

_SEPARATORS = re.compile(r"""[\s;|"']+""")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{4,}")
_TABLE_BYTES = 64 * MIB
_COLMAP_BYTES = 512 * MIB
"""COLMAP lists every image's points too, which are skipped."""
_LONGEST_IMAGE = 1000
_LONGEST_LINE = 10_000
"""In characters. A pose with every digit and some other columns has a few hundred."""
_MOST_HEADINGS = 1000
_TRIAL_LINES = 100
_FEWEST_NUMBERS = 5
"""A line with fewer, and with words, is a title. One with as many is a pose, damaged or not."""


@attrs.frozen
class _Line:
    place: str
    text: str
    cells: list[str]
    values: list[float | None]

    @classmethod
    def of(cls, number: int, text: str) -> Self:
        cells = _split(text)
        return cls(f"line {number}", text, cells, [_number(cell) for cell in cells])

    def values_in(self, columns: list[int]) -> list[float | None]:
        """All values, if no columns are given."""
        return [(self.values[column:] or [None])[0] for column in columns] or self.values

    @property
    def is_comment(self) -> bool:
        damaged_pose = _SPREADSHEET_ERROR.fullmatch(self.cells[0]) and self.is_data
        return self.cells[0].startswith("#") and not damaged_pose

    @property
    def is_data(self) -> bool:
        numbers = len(self.values) - self.values.count(None)
        return numbers >= _FEWEST_NUMBERS or numbers == len(self.cells) > 1

    @property
    def is_colmap_image(self) -> bool:
        """IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, where the name may have spaces."""
        ids = self.cells[0] + "".join(self.cells[8:9])
        return None in self.values[9:] and None not in self.values[:9] and ids.isdigit()


def read_table(path: Path, stated: Reading) -> Trajectory:
    """Tell the format from the names of the columns, or else from how many there are."""
    headings, lines = _read(path)
    first, header = lines[0], find_header(headings)
    if first.is_colmap_image and (
        stated.format == "colmap" or ("." in first.cells[-1] and (not header or header.width == 10))
    ):
        if stated.format not in (None, "colmap"):
            raise SampleError(f"{path.name} is in the format colmap, not {stated.format}")
        return _from_colmap(lines, path, stated)
    lines, index = _without_index(headings, lines)
    width = statistics.mode(len(line.cells) for line in lines)
    for line in lines:
        if len(line.cells) != width:
            raise SampleError(
                f"{path.name}, {line.place}: found {len(line.cells)} values,"
                f" but other lines have {width}"
            )
    if not (header or stated.format):
        refuse_unknown_header(headings, width, path, stated)
    columns = header.columns_among(width, path) if header else list(range(width))
    trajectory = from_array(
        [_numbers(line, columns, path) for line in lines],
        Rows(path.name, [line.place for line in lines]),
        stated,
        format="euroc" if len(columns) == 8 and "q_rs_w" in "".join(headings).lower() else None,
        ordered=header is not None,
    )
    return attrs.evolve(trajectory, frames=index) if trajectory.times is None else trajectory


def read_numbers(path: Path, names: Sequence[str] = ()) -> Array:
    """The numbers of a small table, such as one matrix, or its columns with these `names`."""
    texts = read_text(path, _TABLE_BYTES, MAX_POSES).splitlines()
    lines = [_Line.of(number, re.sub(r"[\[\]]", " ", text)) for number, text in enumerate(texts, 1)]
    headers = (names_in(line.text) for line in lines if names)
    header = next((found for found in headers if set(names) <= set(found)), [])
    columns = [header.index(name) for name in names if header]
    lines = [line for line in lines if line.cells and not line.is_comment]
    # Above the numbers are a title and a header. Named columns may have text beside them.
    data = itertools.dropwhile(lambda line: None in line.values_in(columns), lines)
    rows = [_numbers(line, columns or list(range(len(line.cells))), path) for line in data]
    if len({len(row) for row in rows}) != 1:
        raise SampleError(f"{path.name} must contain rows of numbers, as many in each")
    return np.array(rows, dtype=float)


def _without_index(headings: list[str], lines: list[_Line]) -> tuple[list[_Line], Array | None]:
    """Take out what pandas adds: a header of 0, 1, 2 ..., and a first column with no name."""
    names = headings[-1] if (headings := list(filter(_split, headings))) else ""
    if len(lines) > 1 and lines[0].values == list(range(len(lines[0].cells))):
        names, lines = lines[0].text, lines[1:]
    named = names_in(re.sub(r"(?i)unnamed: 0", "", names))
    index = np.array([line.values[0] for line in lines], dtype=float)
    unnamed = re.match(r"""(?i)["']*(unnamed: 0)?["']*[,;\t]""", names)
    if not unnamed or len(named) + 1 != len(lines[0].cells):
        return lines, None
    lines = [attrs.evolve(one, cells=one.cells[1:], values=one.values[1:]) for one in lines]
    return lines, index if (np.diff(index) > 0).all() else None


def _read(path: Path) -> tuple[list[str], list[_Line]]:
    """The text above the first pose, and the lines from there on."""
    require_size(path, _COLMAP_BYTES, MAX_POSES)
    headings: list[str] = []
    lines: list[_Line] = []
    colmap = False
    for number, text in enumerate(read_lines(path, _LONGEST_LINE), 1):
        if colmap and len(text) > _LONGEST_IMAGE:
            continue  # An image's points, which are nearly all of such a file.
        if len(text) == _LONGEST_LINE and not text.startswith("#"):
            raise SampleError(f"{path.name}, line {number}: too long to be one pose")
        line = _Line.of(number, text)
        if line.cells and not line.is_comment and (lines or line.is_data):
            if not lines and not (colmap := line.is_colmap_image):
                require_size(path, _TABLE_BYTES)
            lines.append(line)
            if len(lines) == _TRIAL_LINES and not (colmap or _may_be_poses(headings, lines)):
                break  # These are enough to say what is wrong.
        elif not lines:
            if number > _MOST_HEADINGS:
                raise SampleError(
                    f"{path.name} contains no poses in its first {_MOST_HEADINGS:,} lines"
                )
            headings.append(text)
    if not lines:
        raise SampleError(f"{path.name} contains no poses")
    return headings, lines


def _may_be_poses(headings: list[str], lines: list[_Line]) -> bool:
    widths = {width for traits in FORMATS.values() for width in traits.widths}
    widths |= {width + 1 for width in widths}  # With an index.
    return any(len(line.cells) in widths for line in lines) or bool(find_header(headings))


def _split(text: str) -> list[str]:
    """Commas separate cells, unless something else does: then they are decimal marks."""
    cells = [cell for cell in _SEPARATORS.split(text) if cell]
    semicolons = ";" in text and all(cell.count(",") < 2 for cell in cells)
    if (semicolons or len(cells) >= _FEWEST_NUMBERS) and all(c == c.strip(",") for c in cells):
        return cells
    if '"' in text:
        return [cell.strip(" ,") for cell in _quoted_cells(text)]
    return [part for cell in cells for part in cell.split(",") if part]


def _quoted_cells(text: str) -> list[str]:
    """A comma inside quotes is a decimal mark, unless the quotes hold a whole row."""
    cells = [
        quoted or bare
        for quoted, bare in re.findall(r'"([^"]*)"|([^\s,;"]+)', text)
        if (quoted or bare).strip(" ,")
    ]
    return _split(cells[0]) if len(cells) == 1 else cells


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def _numbers(line: _Line, columns: list[int], path: Path) -> list[float | None]:
    for column, value in zip(columns, values := line.values_in(columns), strict=True):
        if value is None:
            cell = "".join(line.cells[column : column + 1])
            raise SampleError(f"{path.name}, {line.place}: {cell!r} is not a number")
    return values


def _from_colmap(lines: list[_Line], path: Path, stated: Reading) -> Trajectory:
    """Each image's line is followed by one of 2D points, three numbers each, or by a blank one."""
    images = [line for line in lines if None in line.values or len(line.cells) % 3]
    for line in images:
        if not line.is_colmap_image:
            raise SampleError(f"{path.name}, {line.place}: neither an image nor its points")
    vectors = [_numbers(line, [5, 6, 7, 2, 3, 4, 1], path) for line in images]
    rows = Rows(path.name, [line.place for line in images])
    trajectory = from_array(vectors, rows, stated, format="colmap", ordered=True)
    return trajectory.in_name_order([" ".join(line.cells[9:]) for line in images])
