"""As much of PyTorch as the driver uses."""

import numpy as np


class Tensor(np.ndarray):
    permute = np.ndarray.transpose


def as_tensor(values):
    return np.asarray(values).view(Tensor)
