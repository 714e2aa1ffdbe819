"""The table of formats, and what a user may state about a file."""

import attrs

from .._evidence import METRIC

MAX_POSES = 200_000
"""Twice the frames of the longest video, and 16 minutes of motion capture at 200 Hz."""

XYZW, WXYZ = "x y z qx qy qz qw", "x y z qw qx qy qz"
_MATRIX = (16, 12)


@attrs.frozen
class Format:
    """What a project's files mean."""

    widths: tuple[int, ...]
    """How many numbers a pose may have."""
    convention: str | None = None
    """None if the format does not say. Camera-to-world is then assumed."""
    columns: str = XYZW
    """The order of a position and a quaternion. A row of over seven numbers starts with a time."""
    keys: tuple[str, ...] = ()
    """The name of its array of poses, then those of the others by which it is recognized.
    `|` separates the spellings of one."""
    proof: str | None = None
    """One more array, without which others' files look the same: the convention is then assumed."""
    frames_key: str | None = None
    """The array that has the number of each pose's frame."""
    keyframes: bool = False
    """Whether it numbers the video's own frames, of which it may contain only some."""
    stride: int = 1
    """Frames from one number to the next."""
    per_second: float | None = None
    """The unit of its times, if that is not the second."""
    scale: float = 1.0
    """Multiplies its positions, as the project's own loader does."""
    transposed: bool = False


FORMATS = {
    # Of the formats that have a width, the first is assumed if nothing else tells them apart.
    "4x4": Format((16,)),
    "kitti": Format(_MATRIX),
    "nx7": Format((7,)),
    "nx7_wxyz": Format((7,), columns=WXYZ),
    "tum": Format((8,), "camera_to_world"),
    "monst3r": Format((8,), "camera_to_world", WXYZ),
    "euroc": Format((17, 8), "camera_to_world", WXYZ, per_second=1e9),
    "realestate10k": Format((19,), "world_to_camera", per_second=1e6),
    "colmap": Format((), "world_to_camera"),
    "llff": Format((17,), "camera_to_world_DRB"),
    "transforms": Format(_MATRIX, "camera_to_world_opengl", keys=("transform_matrix",)),
    "megasam": Format((7, *_MATRIX), "world_to_camera", keys=("cam_c2w", "depths")),
    "spatialvid": Format((7,), "world_to_camera", keyframes=True),
    "worldscore": Format(_MATRIX, "camera_to_world_opengl", keys=("cameras_interp",)),
    # princeton-vl/DROID-SLAM, demo.py
    "droid_slam": Format(
        (7,), "world_to_camera", keys=("poses", "tstamps"), frames_key="tstamps", keyframes=True
    ),
    "vipe": Format(
        _MATRIX, "camera_to_world", keys=("data", "inds"), frames_key="inds", keyframes=True
    ),
    # Tencent-Hunyuan/HY-WorldPlay, hyvideo/generate.py: one pose for each latent frame.
    "worldplay": Format(
        (16,), "camera_to_world", keys=("extrinsic", "k"), keyframes=True, stride=4
    ),
    "vggt": Format(_MATRIX, "world_to_camera", keys=("extrinsic",)),
    # ByteDance-Seed/Depth-Anything-3, src/depth_anything_3/utils/export/npz.py, and its app
    "depth_anything_3": Format(
        _MATRIX, "world_to_camera", keys=("extrinsics", "intrinsics", "depth|depths"), proof="conf"
    ),
    # nerfstudio-project/nerfstudio, nerfstudio/process_data/record3d_utils.py
    "record3d": Format(
        (7,), "camera_to_world_opengl", "qx qy qz qw x y z", keys=("poses", "k", "w", "h")
    ),
    # nv-tlabs/GEN3C, cosmos_predict1/diffusion/inference/gen3c_multiview.py
    "gen3c": Format(_MATRIX, "world_to_camera", keys=("w2cs_all",)),
    # KwaiVGI/ReCamMaster, inference_recammaster.py: Unreal's matrices, in centimetres.
    "recammaster": Format((16,), "camera_to_world_FRU", scale=0.01, transposed=True),
    # castacks/tartanair_tools, data_type.md
    "tartanair": Format((7,), "camera_to_world_FRD"),
}

OTHER_ORDER = {"nx7": "nx7_wxyz", "tum": "monst3r"}
"""Formats that only their width suggests, each with the one that has qw first."""


@attrs.frozen
class Reading:
    """What the user states about a file, in the settings that start with `prefix`."""

    prefix: str = "gt"
    format: str | None = None
    convention: str | None = None
    key: str | None = None

    def setting(self, name: str) -> str:
        return f"{METRIC}.{self.prefix}_{name}"
