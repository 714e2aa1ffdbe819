"""Files of several arrays: which one has the poses, and which project wrote it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array, invert
from .arrays import as_numbers, from_array, width_of
from .conventions import direction_in
from .formats import FORMATS, Reading
from .trajectory import Rows, Trajectory

_USUAL_KEYS = ("cam_c2w", "c2w", "w2c", "poses", "pose", "extrinsics")
_TRUTH = re.compile(r"(?<![a-z])(gt|true|(ground)?truth|target|ref|reference|requested)(?![a-z])")
_POSES = re.compile("pose|traj|extrinsic|c2w|w2c")
_WIDTHS = {width for traits in FORMATS.values() for width in traits.widths}
_SAME = 1e-5
"""Of the largest number: how far single precision may set two copies of a path apart."""
_WORLDSCORE_START = np.diag([-1, 1, -1, 1])
"""WorldScore's first camera: PyTorch3D's origin, in Blender's axes. Projects that borrow its
keys start at the identity, in axes of their own."""


def names_true_poses(name: str) -> bool:
    """Whether a name such as `gt_traj` says both that it has poses and that they are true."""
    return bool(_TRUTH.search(name.lower()) and _POSES.search(name.lower()))


@attrs.frozen
class NamedArrays:
    """A file's arrays. A nested one is named as in `camera.poses`, and a bare one is named ``."""

    source: str
    arrays: Mapping[str, Any]
    frame_names: Mapping[str, Sequence[str]] = attrs.Factory(dict)
    """For an array that was gathered from a record for each frame, the names of those."""

    def find(self, key: str) -> list[str]:
        """The arrays that `key` names, in full or by their last parts, in any letter case."""
        if key in self.arrays:
            return [key]
        return [name for name in self.arrays if f".{name}".lower().endswith(f".{key}".lower())]

    def key_of_poses(self, reading: Reading, *, one_frame: bool = False) -> str:
        """The array that the user names, or else the only path in the file for that field."""
        found = self.find(reading.key) if reading.key else self._paths(reading, one_frame)
        if len(found) != 1:
            problem = (
                f"has no single array {reading.key!r}" if reading.key else "has several arrays"
            )
            raise SampleError(
                f"{self.source} {problem}: set {reading.setting('key')} to the one with the"
                f" poses, among {sorted(found or self.arrays)[:20]}"
                if self.arrays
                else f"{self.source} contains no poses"
            )
        return found[0]

    def trajectory(self, reading: Reading) -> Trajectory:
        """Read the poses."""
        key = self.key_of_poses(reading)
        numbers = as_numbers(self.arrays[key], self.source)
        trajectory = from_array(
            numbers,
            Rows(self.source),
            reading,
            format=self._writer(key, numbers),
            direction=direction_in(key),
        )
        traits = FORMATS[trajectory.format]
        if traits.proof and not (self.find(traits.proof) or reading.format or reading.convention):
            trajectory = attrs.evolve(trajectory, assumed=("direction", "axes"))
        if key in self.frame_names:
            trajectory = trajectory.in_name_order(self.frame_names[key])
        for name in self.find(traits.frames_key)[:1] if traits.frames_key else ():
            trajectory = trajectory.numbered(self.arrays[name], f"`{name}` of {self.source}")
        if trajectory.frames is None:
            return trajectory
        return attrs.evolve(trajectory, frames=trajectory.frames * traits.stride)

    def _paths(self, reading: Reading, one_frame: bool) -> list[str]:
        """The array with a usual name, and every other that holds another path.

        Names such as `gt_poses` are the ground truth's, and the rest are the estimate's.
        """
        if len(self.arrays) < 2:
            return list(self.arrays)
        paths = {n: path for n in self.arrays if (path := self._path(n, one_frame)) is not None}
        own = [
            name for name in paths if bool(_TRUTH.search(name.lower())) == (reading.prefix == "gt")
        ]
        others = paths.keys() - own if own else set()
        stated = FORMATS[reading.format].keys[:1] if reading.format else ()
        known = [traits.keys[0] for traits in FORMATS.values() if self._has(traits.keys)]
        choices = [self.find(key) for key in (*stated, *_USUAL_KEYS, *known)]
        choices += [list(filter(direction_in, self.arrays)), own, list(self.arrays)]
        found = next(filter(None, ([n for n in names if n not in others] for names in choices)))
        if len(found) > 1 or (chosen := paths.get(found[0])) is None:
            return found
        # A project's file may list its keyframes too.
        of_a_project = any(found == self.find(key) for key in (*stated, *known))
        return found + [
            name
            for name in own or paths
            if name != found[0]
            and (
                _differ(chosen, paths[name])
                if len(paths[name]) == len(chosen)
                else not of_a_project
            )
        ]

    def _path(self, name: str, one_frame: bool) -> Array | None:
        """An array's poses, NaN if it should have poses and they are broken, or else None."""
        try:
            numbers = as_numbers(self.arrays[name], self.source)
        except SampleError:
            return None
        numbers = numbers.reshape(1, -1) if one_frame else numbers
        if width_of(numbers) not in _WIDTHS:
            return None
        try:
            return from_array(numbers, Rows(self.source), Reading()).poses
        except SampleError:
            return np.full((len(numbers), 4, 4), np.nan) if _POSES.search(name.lower()) else None

    def _has(self, keys: Sequence[str]) -> bool:
        return bool(keys) and all(any(map(self.find, key.split("|"))) for key in keys)

    def _writer(self, key: str, numbers: Array) -> str | None:
        """The project that writes such an array under this name, beside these others."""
        width, frames = width_of(numbers), "".join(self.frame_names.get(key, ())[:1])
        if re.fullmatch(r"frame\d+ cam\d+", f"{frames} {key}") and width == 16:
            # Unreal writes the position in the last row.
            return "recammaster" if not numbers.reshape(-1, 4, 4)[:, :3, 3].any() else None
        confirmed = {
            "worldplay": frames.isdigit(),
            "vggt": width == 12,
            "worldscore": numbers.shape[1:] == (4, 4)
            and np.allclose(numbers[0], _WORLDSCORE_START, atol=1e-4),
        }
        for name, traits in FORMATS.items():
            named = self._has(traits.keys) and key in self.find(traits.keys[0])
            if named and width in traits.widths and confirmed.get(name, True):
                return name
        return None


def _differ(path: Array, other: Array) -> bool:
    """Whether they are two paths, and not one that was saved twice or in both directions."""
    slack = _SAME * np.abs(path).max()
    broken = np.isnan(path).any()  # Reading it will say so, or skip it as a lost frame.
    return not (
        broken or any((np.abs(path - one) <= slack).all() for one in (other, invert(other)))
    )
