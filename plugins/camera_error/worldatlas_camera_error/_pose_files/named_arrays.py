"""Files of several arrays: which one has the poses, and which project wrote it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array
from .arrays import as_numbers, from_array, width_of
from .conventions import direction_in
from .formats import FORMATS, Reading
from .trajectory import Rows, Trajectory

_USUAL_KEYS = ("cam_c2w", "c2w", "w2c", "poses", "pose", "extrinsics")
_WORLDSCORE_START = np.diag([-1, 1, -1, 1])
"""WorldScore's first camera: PyTorch3D's origin, in Blender's axes. Projects that borrow its
keys start at the identity, in axes of their own."""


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

    def key_of_poses(self, reading: Reading) -> str:
        """The array that the user names, that has a usual name, or that is the only one."""
        if reading.key:
            choices = [self.find(reading.key)]
        else:
            stated = FORMATS[reading.format].keys[:1] if reading.format else ()
            known = [traits.keys[0] for traits in FORMATS.values() if self._has(traits.keys)]
            choices = [self.find(key) for key in (*stated, *_USUAL_KEYS, *known)]
            choices += [list(filter(direction_in, self.arrays)), list(self.arrays)]
        found = next(filter(None, choices), [])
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
        if key in self.frame_names:
            trajectory = trajectory.in_name_order(self.frame_names[key])
        for name in self.find(traits.frames_key)[:1] if traits.frames_key else ():
            trajectory = trajectory.numbered(self.arrays[name], f"`{name}` of {self.source}")
        if trajectory.frames is None:
            return trajectory
        return attrs.evolve(trajectory, frames=trajectory.frames * traits.stride)

    def _has(self, keys: Sequence[str]) -> bool:
        return bool(keys) and all(map(self.find, keys))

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
