"""Camera control error for WorldAtlas metrics: did the camera do what it was asked?"""

from typing import Any

from worldatlas_core import Backend, Metric, Normalization, Panel, Policy, WarningCode, hookimpl

from ._backends.droid_slam import DroidSlam
from ._backends.file import PoseFile
from ._backends.geometric import Geometric
from ._backends.megasam import MegaSam
from ._evidence import METRIC, CameraPoses
from ._normalizations import Accuracy, ErrorRef, GeometricMean
from ._panels.keys import KeysPanel
from ._panels.path import CameraPanel
from ._panels.path_errors import PATH_ERROR_PANELS
from ._policies.keys.accuracy import ACTION_ACCURACY, HeldKeys
from ._policies.papers import PATH_ERRORS, PATH_METRICS
from ._policies.papers.blind_spots import NO_TRUE_TRAVEL
from ._policies.reference.native_intended import NativeIntended
from ._policies.reference.pose_gt import PoseGt
from ._policies.strict import STRICT_POLICIES
from ._requests.moves import CameraRequest, Move, Segment
from ._requests.readers import ReadsRequests
from ._requests.true_poses import TruePoses
from ._warnings import WARNINGS

__all__ = ["CameraPoses", "CameraRequest", "Move", "ReadsRequests", "Segment", "TruePoses"]

worldatlas_hook_version = 1


@hookimpl
def worldatlas_metrics() -> list[Metric]:
    return [
        Metric(
            name=METRIC,
            summary="Whether the camera moved as it was asked to.",
            evidence=CameraPoses,
            backends={"embedded": Geometric.name, "official": MegaSam.name},
            policy=NativeIntended.name,
            aliases=(
                "camera_control",
                "trajectory_accuracy",
                "trajectory_tolerance",
                "trajectory_alignment",
            ),
            suites=("image_static", "video_static"),
            title="Camera accuracy",
            published={MegaSam.name: "Camera control"},
        ),
        *PATH_METRICS,
        ACTION_ACCURACY,
    ]


@hookimpl
def worldatlas_backends() -> list[type[Backend[Any]]]:
    return [Geometric, MegaSam, DroidSlam, PoseFile]


@hookimpl
def worldatlas_policies() -> list[type[Policy[Any, Any]]]:
    return [NativeIntended, PoseGt, *STRICT_POLICIES]


@hookimpl(specname="worldatlas_policies")
def worldatlas_policies_of_other_metrics() -> list[type[Policy[Any, Any]]]:
    return [*PATH_ERRORS, HeldKeys]


@hookimpl
def worldatlas_normalizations() -> list[type[Normalization]]:
    return [Accuracy, GeometricMean, ErrorRef]


@hookimpl
def worldatlas_panels() -> list[type[Panel]]:
    return [CameraPanel]


@hookimpl(specname="worldatlas_panels")
def worldatlas_panels_of_other_metrics() -> list[type[Panel]]:
    return [*PATH_ERROR_PANELS, KeysPanel]


@hookimpl
def worldatlas_warnings() -> list[WarningCode]:
    return [*WARNINGS, NO_TRUE_TRAVEL]
