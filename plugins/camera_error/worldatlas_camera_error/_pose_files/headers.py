"""Headers that name the columns of a position and a quaternion."""

import re
from pathlib import Path

import attrs

from worldatlas_core import SampleError

from .formats import Reading

_UNIT = re.compile(r"\[.*?\]|\(.*?\)|#|unnamed: 0")
_POSITION = r"t|p|pos|position|trans|translation|loc|location|p_rs_r"
_QUATERNION = r"q|quat|quaternion|ori|orientation|rot|rotation|r|q_rs"
_OWNER = r"((field|pose|cam|camera|transform)[_.])*"
_POSE_COLUMNS = [
    *(re.compile(rf"{_OWNER}(({_POSITION})[_.]?)?{axis}") for axis in "xyz"),
    *(re.compile(rf"{_OWNER}({_QUATERNION})[_.]?(q?{axis})") for axis in "xyzw"),
]
_TIME_COLUMN = re.compile(r"%?(t|ts|time|stamp|time_?stamp)(_?(s|sec|ms|us|ns))?")
_FRAME_COLUMN = re.compile(r"frame(_?(id|idx|index|number))?|index|idx")
_LOOKS_LIKE_A_POSE = re.compile(r".*(?<![a-z])[tpqr]?[xyzw]|(q|quat|rot)[_.]?\d|yaw|pitch|roll")
_FEWEST_POSE_NAMES = 3
"""A line with fewer such names is a title, unless it has a delimited cell for each column."""
_DELIMITED = re.compile(r"([^,;\t|]*[,;\t|]){6}")


@attrs.frozen
class Header:
    width: int
    columns: list[int]
    """Those of the time or frame, if there is one, and of x y z qx qy qz qw."""

    def columns_among(self, width: int, path: Path) -> list[int]:
        if width == self.width:
            return self.columns
        if width == len(self.columns):  # A comment, with other words around the names.
            return [sorted(self.columns).index(column) for column in self.columns]
        raise SampleError(
            f"{path.name}: the header names {self.width} columns, but rows have {width}"
        )


def names_in(text: str) -> list[str]:
    text = _UNIT.sub("", text.lower())
    if _DELIMITED.match(text):  # A name may then have spaces, as in `Pos X`.
        text = re.sub(r"(?<=\w) +(?=\w)", "_", text)
    return re.findall(r"""[^\s,;:|"']+""", text)


def find_header(headings: list[str]) -> Header | None:
    """The last of these lines that names every column of a pose."""
    for names in map(names_in, reversed(headings)):
        time, frame, *pose = (
            [column for column, name in enumerate(names) if pattern.fullmatch(name)][:1]
            for pattern in [_TIME_COLUMN, _FRAME_COLUMN, *_POSE_COLUMNS]
        )
        if all(pose):
            return Header(len(names), [*(time or frame), *(found[0] for found in pose)])
    return None


def refuse_unknown_header(headings: list[str], width: int, path: Path, stated: Reading) -> None:
    """Raise `SampleError` for a header such as x,y,z,q0,q1,q2,q3, which leaves the order open."""
    formats = {7: ("nx7", "nx7_wxyz"), 8: ("tum", "monst3r")}.get(width)
    for text in headings:
        names = names_in(text)
        known = sum(bool(_LOOKS_LIKE_A_POSE.fullmatch(name)) for name in names)
        is_header = known >= _FEWEST_POSE_NAMES or _DELIMITED.match(text)
        if formats and len(names) == width and is_header:
            setting = stated.setting("format")
            raise SampleError(
                f"{path.name}: the header {','.join(names)} does not say which column is which."
                f" Name them x,y,z,qx,qy,qz,qw, or set {setting}={formats[0]} if the position is"
                f" followed by qx qy qz qw, or {setting}={formats[1]} if by qw qx qy qz"
            )
