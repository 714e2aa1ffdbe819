"""An AlexNet with weights that are the same on any machine."""

import numpy as np
import torch

SHAPES = {0: (64, 3, 11), 3: (192, 64, 5), 6: (384, 192, 3), 8: (256, 384, 3), 10: (256, 256, 3)}


def write_seeded_alexnet(folder):
    """The settings `checkpoint` and `linear_checkpoint`, for files in the published layouts."""
    random, trunk, linear = np.random.RandomState(3), {}, {}
    for depth, (index, (outputs, inputs, side)) in enumerate(SHAPES.items()):
        weight = random.randint(-127, 128, (outputs, inputs, side, side), np.int8) / 127
        trunk[f"features.{index}.weight"] = weight * (6 / inputs) ** 0.5 / side
        trunk[f"features.{index}.bias"] = random.uniform(-0.1, 0.1, outputs)
        linear[f"lin{depth}.model.1.weight"] = random.uniform(0, 1, (1, outputs, 1, 1))
    files = {"checkpoint": folder / "alexnet.pth", "linear_checkpoint": folder / "alex.pth"}
    for arrays, file in zip((trunk, linear), files.values(), strict=True):
        torch.save({name: torch.tensor(array).float() for name, array in arrays.items()}, file)
    return files
