"""Writes camera-to-world poses in each format, as the format's own documentation defines it."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

EUROC_HEADER = (
    "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [],"
    " q_RS_z [], v_RS_R_x [m s^-1], v_RS_R_y [m s^-1], v_RS_R_z [m s^-1], b_w_RS_S_x [rad s^-1],"
    " b_w_RS_S_y [rad s^-1], b_w_RS_S_z [rad s^-1], b_a_RS_S_x [m s^-2], b_a_RS_S_y [m s^-2],"
    " b_a_RS_S_z [m s^-2]"
)


def vectors(poses):
    """tx ty tz qx qy qz qw."""
    return np.hstack([poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()])


def _lines(rows, separator=" "):
    return [separator.join(map(str, row)) for row in rows]


def tum(poses, times=None):
    times = 1305031098.5 + np.arange(len(poses)) / 10 if times is None else times
    rows = np.column_stack([times, vectors(poses)]).tolist()
    return "\n".join(["# timestamp tx ty tz qx qy qz qw", *_lines(rows)])


def kitti(poses):
    return "\n".join(_lines(poses[:, :3].reshape(-1, 12).tolist()))


def euroc(poses):
    rows = [
        [1305031098_500_000_000 + index * 10**8, *row[:3], row[6], *row[3:6], *[0.5] * 9]
        for index, row in enumerate(vectors(poses).tolist())
    ]
    return "\n".join([EUROC_HEADER, *_lines(rows, ",")])


def realestate10k(poses):
    rows = [
        [158692025 + index * 10**5, 0.47, 0.84, 0.5, 0.5, 0.0, 0.0, *matrix[:3].ravel().tolist()]
        for index, matrix in enumerate(np.linalg.inv(poses))
    ]
    return "\n".join(["https://example.org/watch?v=clip", *_lines(rows)])


def colmap(poses):
    """Images come last first, with no points, few or many."""
    lines = ["# Image list with two lines of data per image:"]
    lines += ["#   IMAGE_ID, QW, QX, QY, QZ, TX, TY, TZ, CAMERA_ID, NAME"]
    for index, row in reversed(list(enumerate(vectors(np.linalg.inv(poses)).tolist()))):
        lines += _lines([[index + 1, row[6], *row[3:6], *row[:3], 1, f"my frame{index}.png"]])
        lines += [" ".join(["1.5 2.5 -1"] * (0, 3, 200)[index % 3])]
    return "\n".join(lines)


def transforms(poses):
    matrices = (poses @ np.diag([1, -1, -1, 1])).tolist()
    frames = [{"file_path": f"r_{i}.png", "transform_matrix": m} for i, m in enumerate(matrices)]
    return json.dumps({"camera_angle_x": 0.7, "frames": frames[::-1]}, indent=1)


TABLES = {f.__name__: f for f in (tum, kitti, euroc, realestate10k, colmap)}
