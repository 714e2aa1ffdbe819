"""Compare `fvd` with StyleGAN-V's own `compute_fvd`, on the same clips and the same network.

Without --checkpoint the network is the tests' stand-in. The clips are held in memory, so their
data set class is replaced, and real clips start at the first frame on both sides.
"""

import argparse
import functools
import importlib
import sys
import tempfile
import types
from pathlib import Path
from unittest import mock

import numpy as np
import scipy.linalg
import torch
from torch.jit._serialization import load

import worldatlas_core as wa


class Options(dict):
    __setattr__ = dict.__setitem__

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


def theirs(checkout, checkpoint, videos, real):
    def dataset(clips, load_n_consecutive, **_):
        return [{"image": clip[:load_n_consecutive].transpose(0, 3, 1, 2)} for clip in clips]

    util = types.SimpleNamespace(construct_class_by_name=dataset)
    dnnlib = types.SimpleNamespace(EasyDict=Options, util=util)
    stand_ins = {
        "src": types.SimpleNamespace(dnnlib=dnnlib, __path__=[]),
        "src.metrics": types.SimpleNamespace(__path__=[str(checkout / "src" / "metrics")]),
        "src.training.dataset": mock.Mock(),
    }
    for name, module in stand_ins.items():
        module.__name__, module.__spec__ = name, None
        sys.modules[name] = module
    fvd = importlib.import_module("src.metrics.frechet_video_distance")
    tools, root = fvd.metric_utils, scipy.linalg.sqrtm
    options = tools.MetricOptions(
        dataset_kwargs={"clips": real, "resolution": 256},
        gen_dataset_kwargs=Options(clips=videos),
        generator_as_dataset=True,
        device=torch.device("cpu"),
        cache=False,
    )
    in_process = functools.partial(tools.compute_feature_stats_for_dataset, data_loader_kwargs={})
    with (
        mock.patch.object(tools, "get_feature_detector", return_value=load(checkpoint).eval()),
        mock.patch.object(tools, "compute_feature_stats_for_dataset", in_process),
        mock.patch("scipy.linalg.sqrtm", lambda matrix, disp: (root(matrix), None)),  # Old SciPy.
    ):
        return fvd.compute_fvd(options, len(real), len(videos), num_frames=16)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="A clone of universome/stylegan-v.")
    parser.add_argument("--checkpoint", type=Path, help="i3d_torchscript.pt")
    parser.add_argument("--counts", type=int, nargs="+", default=[8, 24, 96])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not (checkpoint := arguments.checkpoint):
            sys.path.append(
                str(Path(__file__).parent.parent / "plugins/distribution/tests/support")
            )
            importlib.import_module("tiny_networks").save_i3d(checkpoint := Path(scratch, "i3d.pt"))
        for count in arguments.counts:
            source = np.random.default_rng(count)
            videos, real = (
                list(source.integers(0, top, (count, 18, 32, 40, 3), np.uint8))
                for top in (200, 256)
            )
            settings = {"fvd.checkpoint": checkpoint, "run.cache": False}
            ours = wa.score(videos, reference=real, metrics="fvd", settings=settings).scalars()[
                "fvd"
            ]
            other = theirs(arguments.checkout, checkpoint, videos, real)
            print(
                f"{count} a side: {ours:.7f} and {other:.7f}, relative {abs(ours / other - 1):.1e}"
            )


if __name__ == "__main__":
    main()
