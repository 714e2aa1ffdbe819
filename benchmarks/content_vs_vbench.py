"""`subject_consistency` on a ViT against VBench's own function, decoder and DINO's own network.

    pip install torchvision decord
    python benchmarks/content_vs_vbench.py VBENCH_CLONE DINO_CLONE [VIDEO ...] [--weights FILE]

Without `--weights`, a dino_vitbase16_pretrain.pth, both run the tests' small random ViT.
It first prints VBench's values for the clips of the tests.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import torch

sys.path.append(str(Path(__file__).parents[1] / "plugins/content/tests/support"))
from content_models import clip_of, dino_tensors, save_dino, scored


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vbench")
    parser.add_argument("dino")
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--weights", type=Path)
    arguments = parser.parse_args()
    sys.path += [arguments.vbench, arguments.dino]
    from vbench import subject_consistency as vbench
    from vision_transformer import VisionTransformer, vit_base

    if arguments.weights:
        tensors, network = torch.load(arguments.weights, weights_only=True), vit_base()
    else:
        norm = partial(torch.nn.LayerNorm, eps=1e-6)
        network = VisionTransformer(
            embed_dim=16, depth=2, num_heads=2, qkv_bias=True, norm_layer=norm
        )
        tensors = dino_tensors()
    network.eval().load_state_dict(tensors)

    with tempfile.TemporaryDirectory() as folder:
        save_dino(Path(folder), tensors, network.blocks[0].attn.num_heads)

        def compare(name, video):
            theirs, _ = vbench.subject_consistency(network, [str(name)], "cpu", read_frame=False)
            ours = scored("subject_consistency", video, checkpoint=folder).raw
            print(f"{name}: VBench {theirs:.8f}, difference {abs(ours - theirs):.1e}", flush=True)

        for size in ((36, 50), (300, 230), (48, 48)):
            frames = clip_of(6, *size)
            decoded = torch.Tensor(frames).permute(0, 3, 1, 2)
            with mock.patch.object(vbench, "load_video", return_value=decoded):
                compare(size, frames)
        for video in arguments.videos:
            compare(video, video)


if __name__ == "__main__":
    main()
