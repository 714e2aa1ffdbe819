"""The components that serve any metric. The core registers them as a plugin of its own."""

from .._contract.hooks import HOOK_VERSION, hookimpl
from .._contract.stages import WarningCode
from .motion import BARELY_MOVES, MOTION, CoarseFlow
from .stages.aggregate import Mean
from .stages.features import OTHER_WEIGHTS
from .stages.normalize import Identity, Linear
from .stages.preprocess import Native
from .workers.executors import InProcess, Processes

_OVERSTATED = WarningCode(
    "frame_count_overstated",
    "The file's header declares more frames than the file contains.",
    "The frames that exist were scored. Check that the video is as long as you expect.",
)

worldatlas_hook_version = HOOK_VERSION
worldatlas_kinds = hookimpl(lambda: [MOTION])
worldatlas_preprocessors = hookimpl(lambda: [Native])
worldatlas_backends = hookimpl(lambda: [CoarseFlow])
worldatlas_normalizations = hookimpl(lambda: [Identity, Linear])
worldatlas_aggregations = hookimpl(lambda: [Mean])
worldatlas_executors = hookimpl(lambda: [InProcess, Processes])
worldatlas_warnings = hookimpl(lambda: [BARELY_MOVES, OTHER_WEIGHTS, _OVERSTATED])
