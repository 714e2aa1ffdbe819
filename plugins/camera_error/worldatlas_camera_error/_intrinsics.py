"""The lens of a sample, for the estimators that can use it."""

import math
import re
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Context, Sample, SampleError

from ._evidence import METRIC
from ._geometry import Array
from ._pose_files.containers import arrays_in
from ._pose_files.folders import numbered_files
from ._pose_files.number_rows import read_numbers
from ._settings import for_row

_NAMES = ("fx", "fy", "cx", "cy")
_KEYS = ("intrinsics", "intrinsic", "intrinsics_all", "k", "ks", "ks_all", "camera_matrix")
_OFF_CENTRE = 0.1
"""Share of the frame. A lens's centre is within a few hundredths of the middle; resizing a video
by a fifth without its intrinsics moves it by this much."""
_STEADY = 0.1
"""How far the focal length of a frame may be from the median. Estimates vary by a few percent."""


@attrs.frozen
class Intrinsics:
    """fx, fy, cx and cy in pixels, and the size of the picture, if the user states it."""

    values: tuple[float, ...]
    size: str | None
    bars: tuple[int, int, int, int] = (0, 0, 0, 0)
    """What the reader cut from the frames. The values may be for them with it or without."""

    def at(self, width: int, height: int) -> list[float]:
        """For frames of this size. Raise `SampleError` if they seem to be for another."""
        left, top, right, bottom = self.bars
        padded = left + width + right, top + height + bottom
        if any(self.bars) and self._misfit(*padded) <= self._misfit(width, height):
            fx, fy, cx, cy = Intrinsics(self.values, self.size).at(*padded)
            return [fx, fy, cx - left, cy - top]
        if self.size:
            own_width, own_height = map(int, self.size.split("x"))
            factors = [width / own_width, height / own_height] * 2
            return [value * by for value, by in zip(self.values, factors, strict=True)]
        *_, cx, cy = self.values
        if max(abs(cx / width - 0.5), abs(cy / height - 0.5)) > _OFF_CENTRE:
            raise SampleError(
                f"the `intrinsics` suit a picture of about {2 * cx:.0f}x{2 * cy:.0f}, but the video"
                f" is {width}x{height}. Set {METRIC}.intrinsics_size to the size in pixels that"
                f" they are for: {2 * cx:.0f}x{2 * cy:.0f}, or {width}x{height} if the lens is off"
                " centre. Or leave `intrinsics` out"
            )
        return list(self.values)

    def _misfit(self, width: int, height: int) -> float:
        if self.size:
            own_width, own_height = map(int, self.size.split("x"))
            return abs(math.log(own_width * height / (own_height * width)))
        return math.dist(self.values[2:], (width / 2, height / 2))


def lens_of(context: Context) -> Intrinsics | None:
    given: Intrinsics | None = context.inputs.get("intrinsics")
    return given and attrs.evolve(given, bars=context.bars)


def _as_size(text: str | None) -> str | None:
    if text is None:
        return None
    size = re.fullmatch(
        r"[\[(]?([1-9]\d*) *[x, \N{MULTIPLICATION SIGN}] *([1-9]\d*)[\])]?", text.lower()
    )
    if not size:
        raise ValueError("it must be a width and a height, as in 1280x720")
    return f"{size[1]}x{size[2]}"


@attrs.frozen(slots=False)
class ReadsIntrinsics:
    """For a backend that can be told the lens."""

    intrinsics_size: str | None = attrs.field(default=None, converter=_as_size, kw_only=True)

    def inputs(self, sample: Sample) -> dict[str, Any]:
        """The sample's `intrinsics`, if it has any."""
        value = sample.fields.get("intrinsics")
        if value is None or not sample.items("intrinsics"):
            return {"intrinsics": None}
        typed = isinstance(value, str) and not re.search(r"[^-+\d\s.,;|eE\[\]()'\"]", value)
        if typed:
            source, numbers = "`intrinsics`", _typed(value)
        elif isinstance(value, str | Path) and (path := sample.file("intrinsics")):
            source, numbers = path.name, _in_file(path)
        else:
            source, numbers = "`intrinsics`", value
        size = for_row(self, sample, "intrinsics_size").intrinsics_size
        return {"intrinsics": Intrinsics(_one_lens(numbers, source), size)}


def _typed(text: str) -> Any:
    """Numbers with any separators. Brackets within brackets make rows."""
    rows = [row for part in re.split(r"[\])]", text) if (row := re.findall(r"[-+\d.eE]+", part))]
    return rows[0] if len(rows) == 1 else rows


def _in_file(path: Path) -> Any:
    if path.is_dir() and (files := numbered_files(path, "intrinsic")):
        return [_in_file(file) for file in files if file.is_file()]
    if (named := arrays_in(path)) is None:
        return read_numbers(path, _NAMES)
    if all(parts := [named.find(key) for key in _NAMES]):
        return list(zip(*(np.ravel(named.arrays[names[0]]) for names in parts), strict=False))
    names = next(filter(None, map(named.find, _KEYS)), list(named.arrays))
    if len(names) != 1:
        raise SampleError(f"{path.name} must have one array named {', '.join(_KEYS)}")
    return named.arrays[names[0]]


def _one_lens(given: Any, source: str) -> tuple[float, ...]:
    try:
        rows = _lenses(np.asarray(given, dtype=float))
    except (TypeError, ValueError, OverflowError):
        rows = np.empty((0, 4))
    if not (rows.size and np.isfinite(rows).all() and (rows[:, :2] > 0).all()):
        raise SampleError(
            f"{source} must be fx, fy, cx, cy in pixels or a 3 x 3 matrix, once or for each frame"
        )
    lens = np.median(rows, axis=0)
    if np.quantile(np.abs(rows[:, 0] / lens[0] - 1), 0.9) > _STEADY:
        raise SampleError(
            f"{source}: the focal length runs from {rows[:, 0].min():.0f} to"
            f" {rows[:, 0].max():.0f}, and the estimator takes one lens for the whole video."
            " Give one, or leave `intrinsics` out"
        )
    return tuple(lens.tolist())


def _lenses(numbers: Array) -> Array:
    """Rows of fx fy cx cy."""
    in_fours = numbers.shape[-1:] == (4,) or numbers.size == 4
    # ScanNet pads its matrix to 4 x 4.
    if numbers.shape[-2:] == (4, 4) and not numbers[..., 1, 0].any():
        numbers = numbers[..., :3, :3]
    elif in_fours:
        return numbers.reshape(-1, 4)
    matrices = numbers.reshape(-1, 3, 3)
    if not matrices[:, :2, 2].any():  # Record3D lists it column by column.
        matrices = matrices.swapaxes(1, 2)
    if not np.allclose(matrices[:, 2], [0, 0, 1]):
        raise ValueError
    return matrices[:, [0, 1, 0, 1], [0, 1, 2, 2]]
