import argparse
from pathlib import Path

import cv2
import numpy as np


def main():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ("datapath", "weights", "mono_depth_path", "metric_depth_path"):
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--scene_name")
    parser.add_argument("--disable_vis", action="store_true")
    args = parser.parse_args()

    assert args.disable_vis
    args.weights.read_bytes()
    images = sorted(args.datapath.glob("*.png"))
    for folder, pattern in ((args.mono_depth_path, "*.npy"), (args.metric_depth_path, "*.npz")):
        assert len(list((folder / args.scene_name).glob(pattern))) == len(images)

    poses = []
    for number, image in enumerate(images):
        x, yaw = cv2.imread(str(image))[0, 0, 2] / 100, np.radians(number)
        # World-to-camera.
        shift = [-x * np.cos(yaw), 0, -x * np.sin(yaw)]
        poses.append([*shift, 0, -np.sin(yaw / 2), 0, np.cos(yaw / 2)])
    folder = Path("reconstructions", args.scene_name)
    folder.mkdir(parents=True)
    np.save(folder / "poses.npy", np.float32(poses))
    for name in ("images", "disps", "intrinsics", "motion_prob"):
        np.save(folder / f"{name}.npy", np.zeros(len(images)))
    Path("outputs").mkdir(exist_ok=True)
    np.savez(f"outputs/{args.scene_name}_droid.npz", images=0, depths=0, intrinsic=0, cam_c2w=0)


# pytest imports this file, because of its name.
if __name__ == "__main__":
    main()
