"""A small ray tracer of textured boxes, with exact camera poses and depths.

Axes are OpenCV's: x right, y down, z forward. The first camera is at the origin.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

# Boxes, as two opposite corners. One that holds the camera is seen from inside.
FURNITURE = [
    ((-2.4, 0.2, 3.4), (-1.2, 1.5, 4.4)),
    ((0.9, -0.3, 4.0), (2.0, 1.5, 5.0)),
    ((-0.6, 0.7, 5.2), (0.4, 1.5, 6.0)),
    ((3.2, -0.8, 0.8), (4.2, 1.5, 2.0)),
    ((-4.4, -0.2, 0.2), (-3.4, 1.5, 1.4)),
]
SCENES = {
    "room": [((-5, -2.5, -6), (5, 1.5, 8)), *FURNITURE],
    "field": [((-900, -900, -900), (900, 1.5, 900)), *FURNITURE],
    "wall": [((-50, -50, -50), (50, 50, 4))],
}
MOVES = {
    "push_in": (0, 0, 1),
    "pull_out": (0, 0, -1),
    "move_right": (1, 0, 0),
    "move_left": (-1, 0, 0),
}
TURNS = {
    "pan_right": (0, 1, 0),
    "pan_left": (0, -1, 0),
    "tilt_up": (0.7, 0, 0),
    "tilt_down": (-0.7, 0, 0),
}
ORBITS = {"orbit_right": 1, "orbit_left": -1}
TOKENS = ["fixed", *MOVES, *TURNS, *ORBITS]


def camera_path(tokens, frames, *, distance=1.5, degrees=30, radius=4):
    """Camera-to-world poses that carry out each token in turn, in equal shares of the frames."""

    def step(token, share):
        pose, angle = np.eye(4), np.radians(degrees) * share
        if token in MOVES:
            pose[:3, 3] = np.multiply(MOVES[token], distance * share)
        elif token in TURNS:
            pose[:3, :3] = Rotation.from_rotvec(np.multiply(TURNS[token], angle)).as_matrix()
        elif token != "fixed":
            angle *= ORBITS[token]
            pose[:3, :3] = Rotation.from_rotvec([0, -angle, 0]).as_matrix()
            pose[:3, 3] = radius * np.sin(angle), 0, radius * (1 - np.cos(angle))
        return pose

    poses = [np.eye(4)]
    for token, part in zip(tokens, np.array_split(range(frames - 1), len(tokens)), strict=True):
        start = poses[-1]
        poses += [start @ step(token, (i + 1) / len(part)) for i in range(len(part))]
    return np.array(poses)


@cache
def texture(seed, side=1024):
    """Overlapping rectangles of many sizes, in grey."""
    rng = np.random.default_rng(seed)
    image = np.full((side, side), 128, np.uint8)
    for size in np.sort(6 / rng.uniform(0.004, 1, 9000) ** 0.55)[::-1]:
        x, y = rng.integers(-20, side, 2)
        width, height = (size * rng.uniform(0.6, 1.6, 2)).astype(int)
        image[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = rng.integers(20, 236)
    return cv2.GaussianBlur(image, (0, 0), 1.0)


def window(box, pose, x, y):
    """The rows and columns in which a box may show, or None. `x` and `y` are the rays' slopes."""
    corners = (np.array(list(product(*zip(*box, strict=True)))) - pose[:3, 3]) @ pose[:3, :3]
    # A ray misses the box if all corners lie to one side of the plane of its row or column.
    sides = [np.sign(corners[:, [axis]] - corners[:, [2]] * s) for axis, s in enumerate((x, y))]
    columns, rows = (np.flatnonzero(np.abs(side.sum(axis=0)) < 8) for side in sides)
    if len(rows) and len(columns) and corners[:, 2].max() > 0:
        return np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return None


def render_frame(boxes, pose, size, intrinsics, seed=0):
    """One RGB frame and its depth map."""
    fx, fy, cx, cy = intrinsics
    x = ((np.arange(size[0]) + 0.5 - cx) / fx).astype(np.float32)
    y = ((np.arange(size[1]) + 0.5 - cy) / fy).astype(np.float32)[:, None]
    all_rays = [a * x + b * y + c + 1e-9 for a, b, c in pose[:3, :3].tolist()]
    origin = pose[:3, 3].tolist()
    depth = np.full(size[::-1], np.inf, np.float32)
    u, v = np.zeros_like(depth), np.zeros_like(depth)
    for number, (low, high) in enumerate(boxes):
        if (part := window((low, high), pose, x, y[:, 0])) is None:
            continue
        rays = [ray[part] for ray in all_rays]
        inside = all(a < o < b for a, o, b in zip(low, origin, high, strict=True))
        slabs = [
            ((low[i] - origin[i]) / rays[i], (high[i] - origin[i]) / rays[i]) for i in range(3)
        ]
        entries, exits = [np.minimum(*s) for s in slabs], [np.maximum(*s) for s in slabs]
        enter = np.maximum(np.maximum(*entries[:2]), entries[2])
        leave = np.minimum(np.minimum(*exits[:2]), exits[2])
        hit, faces = (leave, exits) if inside else (enter, entries)
        visible = (enter < leave) & (hit > 0) & (hit < depth[part])
        for axis in range(3):
            face = visible & (faces[axis] == hit)
            distance = depth[part][face] = hit[face]
            # Faces that are far away get a coarser texture, as a sky would.
            density = 0.3 if np.abs(distance * rays[axis][face]).max(initial=0) > 500 else 60
            for target, other in ((u, (axis + 1) % 3), (v, (axis + 2) % 3)):
                along = origin[other] - low[other] + distance * rays[other][face]
                texel = along * density + 173 * number + 311 * axis
                target[part][face] = texel - 1023 * np.floor(texel / 1023)  # `%` is slow.
    grey = cv2.remap(texture(seed), u, v, cv2.INTER_LINEAR)
    return cv2.cvtColor(cv2.GaussianBlur(grey, (3, 3), 0.6), cv2.COLOR_GRAY2RGB), depth


def render(poses, scene="room", *, size=(384, 256), intrinsics=None, subject=None, seed=0):
    """Return the frames, and the length of MegaSAM's unit in the scene.

    `subject` gives, for each time from 0 to 1, the corners of a box that moves on its own.
    """
    intrinsics = intrinsics or (0.8 * max(size), 0.8 * max(size), size[0] / 2, size[1] / 2)
    rng = np.random.default_rng(seed)
    frames, depths = [], []
    for time, pose in zip(np.linspace(0, 1, len(poses)), poses, strict=True):
        boxes = SCENES[scene] + ([subject(float(time))] if subject else [])
        frame, depth = render_frame(boxes, pose, size, intrinsics, seed)
        noise = rng.integers(-3, 4, (*depth.shape, 1), dtype=np.int16)
        frames.append((frame + noise).astype(np.uint8))
        depths.append(depth[::4, ::4].copy())
    return np.array(frames), 2 * float(np.percentile(depths, 2))


def with_overlay(frames):
    """Draw a map and a line of text over the frames, as a game does."""
    frames[:, -70:-6, 6:130] = texture(1)[:64, :124, None]
    for frame in frames:
        cv2.putText(frame, "SCORE 0420  W A S D", (20, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    return frames
