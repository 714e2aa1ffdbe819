import argparse
from pathlib import Path

import numpy as np
from unidepth import FIELD_OF_VIEW

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--img-path", type=Path)
parser.add_argument("--outdir", type=Path)
parser.add_argument("--scene-name")
args = parser.parse_args()

folder = args.outdir / args.scene_name
folder.mkdir(parents=True)
for image in args.img_path.glob("*.png"):
    np.savez(folder / f"{image.stem}.npz", depth=np.ones((4, 4), np.float32), fov=FIELD_OF_VIEW)
