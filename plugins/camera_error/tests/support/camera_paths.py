"""Camera paths made from closed formulas, and a quick way to score them without a video."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

import worldatlas_camera_error as plugin
import worldatlas_core
from worldatlas_core import Sample, VideoInfo

POLICIES = {policy.name: policy for policy in plugin.worldatlas_policies()}
NORMALIZATIONS = {kind.name: kind for kind in plugin.worldatlas_normalizations()}
STATED = {"gt_convention": "camera_to_world"}


def poses_from(turns=(0, 0, 0), centres=(0, 0, 0)):
    """Poses from rotation vectors in degrees and centres, each N x 3 or one for all."""
    turns, centres = np.broadcast_arrays(np.atleast_2d(turns), np.atleast_2d(centres))
    poses = np.tile(np.eye(4), (len(turns), 1, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(np.array(turns, float), degrees=True).as_matrix()
    poses[:, :3, 3] = centres
    return poses


def motion(shift=(0, 0, 0), turn=(0, 0, 0), count=49, pace=lambda t: t):
    """A straight move and a turn about a fixed axis, at once."""
    done = pace(np.linspace(0, 1, count))[:, None]
    return poses_from(done * turn, done * shift)


def orbit(degrees, radius=1.0, count=49):
    """Circle the point `radius` ahead, facing it. A positive angle goes to the right."""
    angle = np.radians(np.linspace(0, degrees, count))
    circle = radius * np.column_stack([np.sin(angle), 0 * angle, 1 - np.cos(angle)])
    return poses_from(np.degrees(angle)[:, None] * [0, -1, 0], circle)


def performed(token, count=49):
    """What a camera operator would do for a token."""
    if token.startswith("orbit"):
        return orbit(30 if token == "orbit_right" else -30, count=count)
    return motion(**_MOTIONS[token], count=count)


_MOTIONS = {
    "fixed": {},
    "push_in": {"shift": (0, 0, 1)},
    "pull_out": {"shift": (0, 0, -1)},
    "move_left": {"shift": (-0.5, 0, 0)},
    "move_right": {"shift": (0.5, 0, 0)},
    "pedestal_up": {"shift": (0, -0.35, 0)},
    "pedestal_down": {"shift": (0, 0.35, 0)},
    "pan_left": {"turn": (0, -30, 0)},
    "pan_right": {"turn": (0, 30, 0)},
    "tilt_up": {"turn": (20, 0, 0)},
    "tilt_down": {"turn": (-20, 0, 0)},
    "roll_cw": {"turn": (0, 0, 15)},
    "roll_ccw": {"turn": (0, 0, -15)},
}
MOVES = [*list(_MOTIONS)[1:], "orbit_left", "orbit_right"]
OPPOSITE = {token: MOVES[index ^ 1] for index, token in enumerate(MOVES)}


def chain(*paths):
    """Each path from where the one before it ended."""
    poses = paths[0]
    for path in paths[1:]:
        poses = np.concatenate([poses, poses[-1] @ path[1:]])
    return poses


def jittered(poses, distance=0.005, degrees=0.1, seed=0):
    """With Gaussian noise on each axis of each pose."""
    random = np.random.default_rng(seed)
    shape = (len(poses), 3)
    return poses @ poses_from(random.normal(0, degrees, shape), random.normal(0, distance, shape))


def scaled(poses, factor):
    """The same path in another unit."""
    return poses * np.where(np.arange(16).reshape(4, 4) % 4 == 3, [[factor]] * 3 + [[1]], 1)


def winding(count=12):
    """A path that moves and turns along every axis."""
    t = np.linspace(0, 1, count)
    turns = np.column_stack([12 * np.sin(4 * t), 50 * t, 8 * t**2])
    return poses_from(turns, np.column_stack([np.sin(3 * t), 0.4 * t**2, 2 * t]))


def with_actions(folder, payload, **fields):
    """A sample whose action file holds `payload`. Its video does not exist."""
    (folder / "clip_actions.json").write_text(json.dumps(payload))
    return Sample("clip", folder / "clip.mp4", fields=fields)


def judge(policy, poses, sample=None, *, settings=None, unit_known=True, **fields):
    """The `Score` of poses for a sample, or for these manifest fields."""
    fields = STATED | fields
    chosen = POLICIES[policy](**(settings or {}))
    request = chosen.request(sample or Sample("clip", fields=fields))
    evidence = plugin.CameraPoses(poses=np.asarray(poses, float), unit_known=unit_known)
    return chosen.score(evidence, request, VideoInfo(32, 32, len(poses), len(poses)))


def run_on_frames(count, settings=None, out=None, suite="custom", **fields):
    """The `Result` of the whole pipeline on frames in memory, by default with backend `file`."""
    frames = np.random.default_rng(0).integers(0, 255, (count, 48, 64, 3), np.uint8)
    settings = {"backend": "file", **(settings or {})}
    run = worldatlas_core.score(
        Sample("clip", frames=frames, suite=suite, fields=fields),
        metrics=["camera_error"],
        settings={(k if "." in k else f"camera_error.{k}"): v for k, v in settings.items()},
        out=out,
    )
    return run.rows[0].metrics["camera_error"]
