"""Would the path fit if its file were read in another convention or quaternion order?"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, get_args

import attrs
import numpy as np

from worldatlas_core import VideoInfo

from .._evidence import METRIC, CameraPoses
from .._geometry import (
    Array,
    angles_between,
    centres,
    follow,
    from_quaternions,
    make_poses,
    odometry,
    rotations,
    to_quaternions,
)
from .._pose_files import Convention
from .._pose_files.formats import FORMATS
from .._pose_files.trajectory import from_convention, to_convention
from .._requests.true_poses import TruePoses
from .._warnings import CONVENTION_SUSPECT
from .fit import CLEARLY_BETTER, GOOD, Request, fit
from .record import Hints

_OTHER_ORDER = {"nx7": "nx7_wxyz", "nx7_wxyz": "nx7", "tum": "monst3r", "monst3r": "tum"}
_FIELDS = {"gt": "gt_poses", "pose": "poses"}
_TIE = 0.02
"""Readings whose strict scores differ by less fit equally well, and the likelier one is named."""
_UNTURNED = 1.0
"""Degrees within which a first pose is the identity, as most estimators make it."""


@attrs.frozen(eq=False)
class _Reading:
    """Another way to read the file whose settings begin with `prefix`."""

    prefix: str
    poses: Array
    changes: dict[str, str]
    likely: bool
    """Whether the file gives a reason for it: its convention was only assumed, or the other order
    of the quaternion makes the first pose the identity."""

    @property
    def settings(self) -> dict[str, str]:
        return {f"{METRIC}.{self.prefix}_{key}": value for key, value in self.changes.items()}


def convention_hints(request: Request, evidence: CameraPoses, video: VideoInfo) -> Hints:
    """Name the settings under which a path that fits badly fits well."""
    files = [("pose", evidence.poses, evidence.details)]
    if isinstance(request, TruePoses):
        files.insert(0, ("gt", request.poses, request.details))
    files = [file for file in files if f"{file[0]}_convention" in file[2]]
    if not files or (needed := fit(request, evidence, video) + CLEARLY_BETTER) > 1:
        return Hints()

    def fit_of(prefix: str, poses: Array) -> float:
        if prefix == "gt" and isinstance(request, TruePoses):
            return fit(attrs.evolve(request, poses=poses), evidence, video)
        return fit(request, attrs.evolve(evidence, poses=poses), video)

    readings = (reading for file in files for reading in _readings(*file))
    scores = {reading: fit_of(reading.prefix, reading.poses) for reading in readings}
    good = [reading for reading, score in scores.items() if score >= max(GOOD, needed)]
    # A steady move made the wrong way looks just like a right one read backwards.
    if good and fit_of("pose", _backwards(evidence.poses)) >= GOOD:
        good = [reading for reading in good if reading.likely]
    if not good:
        return Hints()
    best = max(scores[reading] for reading in good)
    tied = [reading for reading in good if scores[reading] > best - _TIE]
    tied.sort(key=lambda reading: (not reading.likely, len(reading.changes)))
    chosen = tied[0]
    advice = f"The camera fits its request well only if {_remedy(chosen)}"
    twins = (r for r in tied if r.prefix != chosen.prefix and r.likely == chosen.likely)
    if twin := next(twins, None):
        advice += f". It fits as well if instead {_remedy(twin)}"
    details = {
        "suggested_convention": ", ".join(chosen.changes.values()),
        "suggested_settings": chosen.settings,
    }
    return Hints((CONVENTION_SUSPECT.code,), dict(details), (advice,))


def _remedy(reading: _Reading) -> str:
    flags = " ".join(f"--set {key}={value}" for key, value in reading.settings.items())
    return f"`{_FIELDS[reading.prefix]}` is read with {flags}"


def _readings(prefix: str, poses: Array, details: Mapping[str, Any]) -> Iterator[_Reading]:
    convention, format = details[f"{prefix}_convention"], details[f"{prefix}_format"]
    assumed = bool(details[f"{prefix}_convention_assumed"])
    stored = to_convention(poses, convention)
    orders = [(format, stored, assumed)]
    if format in _OTHER_ORDER:
        turns = np.roll(to_quaternions(rotations(stored)), 1 if FORMATS[format].w_first else -1, 1)
        other = make_poses(from_quaternions(turns), centres(stored))
        unturned = bool(angles_between(np.eye(3), rotations(other[0])) < _UNTURNED)
        orders.append((_OTHER_ORDER[format], other, unturned))
    for (name, numbers, likely), way in itertools.product(orders, get_args(Convention)):
        both = {"format": (name, format), "convention": (way, convention)}
        if changes := {key: new for key, (new, old) in both.items() if new != old}:
            yield _Reading(prefix, from_convention(numbers, way), changes, likely)


def _backwards(poses: Array) -> Array:
    """The path that makes every step and turn the opposite way."""
    moved, turned = odometry(poses)
    return follow(poses[0], -np.diff(moved, axis=0), -np.diff(turned, axis=0))
