"""Keeps float32 from being rounded to TF32 or bfloat16, without changing any of torch's settings.

Those settings belong to the whole process, so changing one would reach the caller's other
threads, and would make torch refuse to read its older `allow_tf32` flags. A mode belongs to one
thread.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_EXACT = ("none", "ieee")
_PRODUCTS = (Tensor.matmul, Tensor.__matmul__, torch.mm, torch.bmm, functional.linear)


def true_float32(device: torch.device) -> AbstractContextManager[Any]:
    """Within this, the network's products and convolutions keep all 23 bits, in this thread."""
    convolutions_round, products_round = _rounding(device.type == "cuda")
    detours: dict[Callable[..., Any], Callable[..., Tensor]] = {}
    if products_round:
        detours |= dict.fromkeys(_PRODUCTS, _in_float64)
    if convolutions_round:
        detours[functional.conv2d] = _without_tf32 if device.type == "cuda" else _in_float64
    return _Detours(detours) if detours else nullcontext()


def _rounding(cuda: bool) -> tuple[bool, bool]:
    """Whether torch's settings let it round float32 in convolutions, and in products."""
    backends: Any = torch.backends
    if not hasattr(backends.cudnn, "conv"):  # Before torch 2.9.
        return cuda and backends.cudnn.allow_tf32, torch.get_float32_matmul_precision() != "highest"
    convolutions = backends.cudnn.conv if cuda else backends.mkldnn.conv
    products = backends.cuda.matmul if cuda else backends.mkldnn.matmul
    return convolutions.fp32_precision not in _EXACT, products.fp32_precision not in _EXACT


class _Detours(TorchFunctionMode):
    def __init__(self, detours: Mapping[Callable[..., Any], Callable[..., Tensor]]) -> None:
        self._detours = detours

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        if func in self._detours and args[0].dtype == torch.float32:
            return self._detours[func](func, *args, **kwargs or {})
        return func(*args, **kwargs or {})


def _in_float64(
    operation: Callable[..., Tensor], *args: Any, out: Tensor | None = None, **kwargs: Any
) -> Tensor:
    """Slower, but no setting rounds float64. Only a caller who lowered the precision pays."""
    result = operation(*(x.double() if isinstance(x, Tensor) else x for x in args), **kwargs)
    return result.float() if out is None else out.copy_(result)


def _without_tf32(
    _: object, x: Tensor, kernel: Tensor, bias: Tensor, stride: int, padding: int, groups: int
) -> Tensor:
    """cuDNN allows TF32 by default, and only this form of `conv2d` takes the choice per call."""
    result: Tensor = torch.ops.aten._convolution(
        x,
        kernel,
        bias,
        stride=[stride] * 2,
        padding=[padding] * 2,
        dilation=[1, 1],
        transposed=False,
        output_padding=[0, 0],
        groups=groups,
        benchmark=False,
        deterministic=False,
        cudnn_enabled=True,
        allow_tf32=False,
    )
    return result
