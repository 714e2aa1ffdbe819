"""Would the path fit if its file were read in another convention or quaternion order?"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np

from worldatlas_core import SampleError, VideoInfo

from .._evidence import METRIC, CameraPoses
from .._geometry import Array, centres, from_quaternions, make_poses, rotations, to_quaternions
from .._pose_files.conventions import DIRECTIONS, USUAL_AXES, from_convention, split, to_convention
from .._pose_files.formats import OTHER_ORDER
from .._requests.true_poses import TruePoses
from .fit import Request, fit

Settings: TypeAlias = dict[str, str]

_FIELDS = {"gt": "gt_poses", "pose": "poses"}
_WELL = 0.7
"""The strict score from which a path fits well. Estimated poses of real footage pass it."""
_CLEARLY_BETTER = 0.1
"""By how much another reading must raise the strict score. It must also halve what that lacks."""
_TIE = 0.02
"""Readings whose strict scores differ by less fit equally well."""
_MOST_NAMED = 2
"""Readings of one file that a message lists. A steady move fits many."""


def check_conventions(request: Request, evidence: CameraPoses, video: VideoInfo) -> None:
    """Raise `SampleError` if a path fits badly as its file was assumed, and well otherwise."""
    files = {"pose": (evidence.poses, evidence.details)}
    if isinstance(request, TruePoses):
        if request.stated:  # That answers the question, for a fit shows only how the two differ.
            order = {"order"}.intersection(evidence.details.get("pose_assumed", ()))
            files = {"pose": (evidence.poses, evidence.details | {"pose_assumed": order})}
        files = {"gt": (request.poses, request.details)} | files
    elif not np.ptp(centres(evidence.poses), axis=0).any():
        return  # A turn on the spot, against a word, is judged as it is read.
    files = {prefix: file for prefix, file in files.items() if file[1].get(f"{prefix}_assumed")}
    own = fit(request, evidence, video) if files else 1.0
    needed = max(_WELL, own + _CLEARLY_BETTER, (1 + own) / 2)
    if needed > 1:
        return

    def fit_of(prefix: str, poses: Array) -> float:
        if prefix == "gt" and isinstance(request, TruePoses):
            return fit(attrs.evolve(request, poses=poses), evidence, video)
        return fit(request, attrs.evolve(evidence, poses=poses), video)

    problems = []
    for prefix, (poses, details) in files.items():
        (as_read, _), *others = _readings(prefix, poses, details)
        scores = [fit_of(prefix, other) for _, other in others]
        least = max(needed, max(scores) - _TIE)
        good = [one for (one, _), score in zip(others, scores, strict=True) if score >= least]
        if good:
            problems.append(
                f"the convention of `{_FIELDS[prefix]}` is ambiguous. The path fits badly with"
                f" {_spelt(prefix, as_read)}, which was assumed, and well with "
                + ", or with ".join(_spelt(prefix, one) for one in good[:_MOST_NAMED])
            )
    if problems:
        raise SampleError(
            f"{'; and '.join(problems)}. Set what is true of your files, not what scores best: the"
            " camera may have gone the wrong way"
        )


def _spelt(prefix: str, settings: Settings) -> str:
    return " and ".join(f"{METRIC}.{prefix}_{key}={value}" for key, value in settings.items())


def _readings(
    prefix: str, poses: Array, details: Mapping[str, Any]
) -> Iterator[tuple[Settings, Array]]:
    """Each reading that the file leaves open, with the settings that state it. Ours is first."""
    convention, format = details[f"{prefix}_convention"], details[f"{prefix}_format"]
    assumed, (direction, axes) = details[f"{prefix}_assumed"], split(convention)
    stored = to_convention(poses, convention)
    orders = {format: stored}
    if "order" in assumed:
        turns = from_quaternions(np.roll(to_quaternions(rotations(stored)), -1, 1))
        orders[OTHER_ORDER[format]] = make_poses(turns, centres(stored))
    for (name, numbers), letters, way in itertools.product(
        orders.items(),
        USUAL_AXES if "axes" in assumed else [axes],
        DIRECTIONS if "direction" in assumed else [direction],
    ):
        settings = {"format": name} if "order" in assumed else {}
        if "axes" in assumed:
            settings["convention"] = way + letters
        yield settings, from_convention(numbers, way + letters)
