"""Small networks with random weights, in the forms of the published ones."""

import warnings

import torch
from torch.jit._script import script
from torch.nn import functional


class StandInI3d(torch.nn.Module):
    """It takes the arguments of StyleGAN-V's, and each of them changes what it returns."""

    def __init__(self):
        super().__init__()
        self.convolution = torch.nn.Conv3d(3, 2, (4, 8, 8), stride=(4, 8, 8))

    def forward(
        self,
        x: torch.Tensor,
        rescale: bool = False,
        resize: bool = False,
        return_features: bool = False,
    ) -> torch.Tensor:
        x = x / 255 * 2 - 1 if rescale else x.float()
        if resize:
            x = functional.interpolate(x, [x.shape[2], 16, 16], mode="trilinear")
        logits = 10 * self.convolution(x).tanh().flatten(1)
        return logits if return_features else logits.softmax(1)


def save_i3d(path):
    with torch.random.fork_rng(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*torch.jit")
        torch.manual_seed(0)
        network = StandInI3d()
        script(network).save(str(path))
    return network


def save_vjepa2(folder):
    from transformers import VJEPA2Config, VJEPA2Model

    widths = {"hidden_size": 24, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = VJEPA2Config(**widths, **{f"pred_{key}": value for key, value in widths.items()})
    with torch.random.fork_rng():
        torch.manual_seed(0)
        VJEPA2Model(config).save_pretrained(folder)
