"""A simulated player who answers keys, and a quick way to score any of the shared metrics."""

import numpy as np
from camera_paths import STATED, poses_from

import worldatlas_camera_error as plugin
from worldatlas_core import Sample, VideoInfo

POLICY_OF = {policy.metric: policy for policy in plugin.worldatlas_policies_of_other_metrics()}

# Along x (right), y (down) and z (forward), then about them.
_CONTROLS = {"a": (0, -1), "d": (0, 1), "w": (2, 1), "s": (2, -1)}
_CONTROLS |= {"i": (3, 1), "k": (3, -1), "j": (4, -1), "l": (4, 1)}


def held(keys, frames):
    """The keys of each frame."""
    return [
        key
        for key, count in zip(keys, np.broadcast_to(frames, len(keys)), strict=True)
        for _ in range(count)
    ]


def played(keys, frames, *, delay=0, dead="", speed=0.02, degrees=0.8, inertia=1):
    """A pose for each frame, and one before them. `inertia` is the frames that a change takes."""
    rates = np.zeros((len(held(keys, frames)), 6))
    for rate, chord in zip(rates, held(keys, frames), strict=True):
        for key in set(chord.split("+")) & _CONTROLS.keys() - set(dead):
            rate[_CONTROLS[key][0]] += _CONTROLS[key][1]
    steps = np.arange(len(rates))
    rates = np.mean([rates[(steps - delay - lag).clip(0)] for lag in range(inertia)], axis=0)
    poses = [np.eye(4)]
    for step in poses_from(degrees * rates[:, 3:], speed * rates[:, :3]):
        poses.append(poses[-1] @ step)
    return np.stack(poses)


def measure(metric, poses, *, fps=24, unit_known=True, **fields):
    """The `Score` of poses under a metric, for these manifest fields."""
    policy = POLICY_OF[metric]()
    evidence = plugin.CameraPoses(poses=np.asarray(poses, float), unit_known=unit_known)
    video = VideoInfo(32, 32, len(poses), len(poses), fps)
    return policy.score(evidence, policy.request(Sample("clip", fields=STATED | fields)), video)
