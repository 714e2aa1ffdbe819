"""Poses in text: TUM, KITTI, EuRoC, RealEstate10K, COLMAP, and what a spreadsheet makes of them."""

import re
import statistics
from pathlib import Path

import attrs
import numpy as np

from worldatlas_core import SampleError

from .._text_files import MIB, read_lines, require_size
from .arrays import from_array
from .formats import FORMATS, MAX_POSES, Format
from .trajectory import Rows, Trajectory, in_name_order

_SEPARATORS = re.compile(r"""[\s;|"']+""")
_UNIT = re.compile(r"\[.*?\]|\(.*?\)|#")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{4,}")
_POSE_COLUMNS = [
    *(re.compile(rf"((t|p|pos|position|p_rs_r)[_.]?)?{axis}") for axis in "xyz"),
    *(re.compile(rf"(q|quat|orientation|q_rs)[_.]?{axis}") for axis in "xyzw"),
]
_TIME_COLUMN = re.compile(r"t|time|stamp|time_?stamp")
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
    number: int
    cells: list[str]
    values: list[float | None]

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


def read_table(path: Path, format: Format | None) -> Trajectory:
    """Tell the format from the names of the columns, or else from how many there are."""
    headings, lines = _read(path)
    first = lines[0]
    header = _header(headings)
    if first.is_colmap_image and (
        format == "colmap" or ("." in first.cells[-1] and (not header or header.width == 10))
    ):
        if format not in (None, "colmap"):
            raise SampleError(f"{path} is in the format colmap, not {format}")
        return _from_colmap(lines, path)
    width = statistics.mode(len(line.cells) for line in lines)
    for line in lines:
        if len(line.cells) != width:
            raise SampleError(
                f"{path}, line {line.number}: found {len(line.cells)} values,"
                f" but other lines have {width}"
            )
    columns = header.columns_among(width, path) if header else list(range(width))
    if format is None and len(columns) == 8 and "q_rs_w" in "".join(headings).lower():
        format = "euroc"
        columns = [*columns[:4], columns[7], *columns[4:7]] if header else columns
    elif header and format and FORMATS[format].w_first:
        columns = [*columns[:-4], *sorted(columns[-4:])]
    numbers = np.array([_numbers(line, columns, path) for line in lines])
    return from_array(numbers, str(path), format, [line.number for line in lines])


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
            raise SampleError(f"{path}, line {number}: too long to be one pose")
        cells = _split(text)
        line = _Line(number, cells, [_number(cell) for cell in cells])
        if cells and not line.is_comment and (lines or line.is_data):
            if not lines and not (colmap := line.is_colmap_image):
                require_size(path, _TABLE_BYTES)
            lines.append(line)
            if len(lines) == _TRIAL_LINES and not (colmap or _may_be_poses(headings, lines)):
                break  # These are enough to say what is wrong.
        elif not lines:
            if number > _MOST_HEADINGS:
                raise SampleError(f"{path} holds no poses in its first {_MOST_HEADINGS:,} lines")
            headings.append(text)
    if not lines:
        raise SampleError(f"{path} holds no poses")
    return headings, lines


def _may_be_poses(headings: list[str], lines: list[_Line]) -> bool:
    widths = {width for traits in FORMATS.values() for width in traits.widths}
    return any(len(line.cells) in widths for line in lines) or _header(headings) is not None


def _header(headings: list[str]) -> "_Header | None":
    return next(filter(None, map(_named_columns, reversed(headings))), None)


def _split(text: str) -> list[str]:
    """Commas separate cells, unless something else does: then they are decimal marks."""
    cells = [cell for cell in _SEPARATORS.split(text) if cell]
    if len(cells) >= _FEWEST_NUMBERS and all(cell == cell.strip(",") for cell in cells):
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
    for column in columns:
        if line.values[column] is None:
            raise SampleError(f"{path}, line {line.number}: {line.cells[column]!r} is not a number")
    return [line.values[column] for column in columns]


@attrs.frozen
class _Header:
    width: int
    columns: list[int]
    """Those of the time, if there is one, and of tx ty tz qx qy qz qw."""

    def columns_among(self, width: int, path: Path) -> list[int]:
        if width == self.width:
            return self.columns
        if width == len(self.columns):  # A comment, with other words around the names.
            return [sorted(self.columns).index(column) for column in self.columns]
        raise SampleError(f"{path}: the header names {self.width} columns, but rows have {width}")


def _named_columns(text: str) -> _Header | None:
    names = re.findall(r"""[^\s,;:|"']+""", _UNIT.sub("", text).lower())
    time, *pose = (
        [column for column, name in enumerate(names) if pattern.fullmatch(name)][:1]
        for pattern in [_TIME_COLUMN, *_POSE_COLUMNS]
    )
    return _Header(len(names), [*time, *(found[0] for found in pose)]) if all(pose) else None


def _from_colmap(lines: list[_Line], path: Path) -> Trajectory:
    """Each image's line is followed by one of 2D points, three numbers each, or by a blank one."""
    images = [line for line in lines if None in line.values or len(line.cells) % 3]
    for line in images:
        if not line.is_colmap_image:
            raise SampleError(f"{path}, line {line.number}: neither an image nor its points")
    vectors = np.array([_numbers(line, [5, 6, 7, 2, 3, 4, 1], path) for line in images])
    poses = Rows(str(path), [line.number for line in images]).from_vectors(vectors)
    trajectory = Trajectory(poses=poses, format="colmap", convention="world_to_camera")
    return in_name_order(trajectory, [" ".join(line.cells[9:]) for line in images])
