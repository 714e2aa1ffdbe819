"""Lets the text models of `transformers` 4 run where torch's default type is not float32."""

from typing import Any

import torch


class Float32Masks(torch.overrides.TorchFunctionMode):
    """Their causal mask is filled with float32's least value, in the default type.

    A mode holds only in its own thread, whereas the default type belongs to the whole process.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_mask = func is torch.full and args[1:] == (torch.finfo(torch.float32).min,)
        return func(*args, **({"dtype": torch.float32} if is_mask else {}) | (kwargs or {}))
