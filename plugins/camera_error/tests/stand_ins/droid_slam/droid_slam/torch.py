"""As much of PyTorch as the probe and the driver use."""

import numpy as np


class Tensor(np.ndarray):
    permute = np.ndarray.transpose


def as_tensor(values):
    return np.asarray(values).view(Tensor)


class cuda:
    @staticmethod
    def is_available():
        return True
