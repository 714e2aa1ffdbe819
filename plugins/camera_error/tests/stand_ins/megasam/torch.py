"""As much of PyTorch as the probe uses."""


class cuda:
    @staticmethod
    def is_available():
        return True
