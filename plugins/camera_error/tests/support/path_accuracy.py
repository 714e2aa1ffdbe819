"""How far a recovered camera path is from the true one."""

import numpy as np
from scipy.spatial.transform import Rotation


def rotation_error(poses, true):
    """The mean error in degrees, with both paths taken relative to their first frame."""
    ours, theirs = (Rotation.from_matrix(path[:, :3, :3]) for path in (poses, true))
    differences = (ours[0].inv() * ours).inv() * (theirs[0].inv() * theirs)
    return float(np.degrees(differences.magnitude()).mean())


def position_error(poses, true):
    """The RMS error after Umeyama's similarity fit, in percent of the true path's length."""
    ours, theirs = (path[:, :3, 3] - path[:, :3, 3].mean(axis=0) for path in (poses, true))
    u, _, vt = np.linalg.svd(theirs.T @ ours)
    turned = ours @ (u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt).T
    misses = turned * (turned * theirs).sum() / (turned**2).sum() - theirs
    length = np.linalg.norm(np.diff(theirs, axis=0), axis=1).sum()
    return float(100 * np.sqrt((misses**2).sum(axis=1).mean()) / length)
