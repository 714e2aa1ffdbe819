"""The errors that papers report. docs/camera-figures.md has their formulas."""

from worldatlas_core import Metric

from ..shared_poses import sharing_poses
from .cami2v import CamMc, RotErr, TransErr
from .evo import Ate, RpeRotation, RpeTranslation
from .path_error import PathError

PATH_ERRORS: list[type[PathError]] = [RotErr, TransErr, CamMc, Ate, RpeRotation, RpeTranslation]

_ESTIMATORS = {"file": "", "megasam": " (MegaSAM)", "droid_slam": " (DROID-SLAM)"}
"""The backends whose poses papers use. An error depends on the estimator, so its name says it."""

PATH_METRICS: list[Metric] = [
    sharing_poses(
        name=error.metric,
        title=error.title,
        published={name: error.published + suffix for name, suffix in _ESTIMATORS.items()},
        summary=error.summary,
        policy=error.name,
        unit=error.unit,
        lower_is_better=True,
    )
    for error in PATH_ERRORS
]
