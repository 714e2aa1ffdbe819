from pathlib import Path

import numpy as np

READ_BY_DROID = """
    weights disable_vis image_size buffer stereo filter_thresh upsample warmup beta keyframe_thresh
    frontend_nms frontend_window frontend_thresh frontend_radius
    backend_thresh backend_radius backend_nms
"""


class Droid:
    def __init__(self, args):
        assert set(READ_BY_DROID.split()) <= set(vars(args))
        Path(args.weights).read_bytes()
        self.size = args.image_size
        self.tracked = []

    def track(self, tstamp, image, depth=None, intrinsics=None):
        assert list(image.shape) == [1, 3, *self.size]
        assert image.dtype == np.uint8
        self.tracked.append(tstamp)
        print("size", *self.size, "intrinsics", *(f"{value:.1f}" for value in intrinsics))

    def terminate(self, stream=None):
        """Camera-to-world."""
        poses = []
        for number, image, _ in stream:
            assert number == self.tracked[len(poses)]
            half_yaw = np.radians(number) / 2
            poses.append([image[0, 2, 0, 0] / 100, 0, 0, 0, np.sin(half_yaw), 0, np.cos(half_yaw)])
        return np.float32(poses)
