"""The rotation error of `geometric` on 49 rendered orbits, with no intrinsics given.

Seven orbits of 25 frames at 384x256 are each seen through seven lenses. Long lenses are the hard
case: a turn and a sideways step then look alike.
"""

import itertools
import sys
from pathlib import Path

import numpy as np

from worldatlas_camera_error._backends.geometric.estimate import estimate

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "plugins/camera_error/tests/support"))

LIMIT = 1.5  # Degrees, as the mean over frames.
FOCALS = (300, 500, 650, 800, 950, 1100, 1400)  # Pixels: fields of view from 65 to 16 degrees.
ORBITS = (  # The token, its degrees, the scene and the seed of its texture.
    ("orbit_left", 15, "room", 0),
    ("orbit_right", 15, "room", 0),
    ("orbit_right", 15, "field", 3),
    ("orbit_left", 10, "field", 1),
    ("orbit_right", 20, "room", 2),
    ("orbit_left", 30, "room", 4),
    ("orbit_right", 30, "field", 5),
)


def main():
    from path_accuracy import rotation_error
    from rendered_scenes import camera_path, render

    errors = []
    for (token, degrees, scene, seed), focal in itertools.product(ORBITS, FOCALS):
        true = camera_path([token], 25, degrees=degrees)
        frames, _ = render(true, scene, intrinsics=(focal, focal, 192, 128), seed=seed)
        errors.append(rotation_error(estimate(iter(frames), None, lambda _: None).poses, true))
        print(f"{token} by {degrees}°, {scene}, focal length {focal}: {errors[-1]:.2f}°")
    over = sum(error > LIMIT for error in errors)
    print(f"{over} of {len(errors)} are over {LIMIT}° off. The median is {np.median(errors):.2f}°")


if __name__ == "__main__":
    main()
