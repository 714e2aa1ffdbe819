import argparse
from pathlib import Path

import numpy as np

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--img-path", type=Path)
parser.add_argument("--outdir", type=Path)
parser.add_argument("--encoder", choices=["vits", "vitb", "vitl"])
parser.add_argument("--load-from", type=Path, required=True)
parser.add_argument("--localhub", action="store_true")
args = parser.parse_args()

args.load_from.read_bytes()
assert not args.localhub or Path("torchhub/facebookresearch_dinov2_main").is_dir()
args.outdir.mkdir(parents=True)
for image in args.img_path.glob("*.png"):
    np.save(args.outdir / f"{image.stem}.npy", np.ones((4, 4), np.float32))
