"""The tensors in a file of `torch.save`, read without PyTorch and without running its code.

Such a file is a ZIP archive: a pickle that describes each tensor, and a member with its bytes.
"""

import collections
import functools
import io
import math
import pickle
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array
from .._text_files import MIB
from .formats import MAX_POSES
from .named_arrays import NamedArrays
from .numpy_files import MOST_NUMBERS, Lazy, opened

_TYPES = {
    "DoubleStorage": "<f8",
    "FloatStorage": "<f4",
    "HalfStorage": "<f2",
    "LongStorage": "<i8",
    "IntStorage": "<i4",
    "ByteStorage": "u1",
    "BoolStorage": "?",
}


class _Tensor(NamedTuple):
    storage: Any
    """`storage`, the type, the member's name, the device and the length."""
    offset: Any
    shape: Any
    strides: Any


class _TensorsOnly(pickle.Unpickler):
    """Imports nothing, so the pickle can call nothing but what is named here."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *arguments: _Tensor(*arguments[:4])
        if (module, name) == ("collections", "OrderedDict"):
            return lambda: collections.OrderedDict()
        if module == "torch" and name in _TYPES:
            return _TYPES[name]
        raise pickle.UnpicklingError

    def persistent_load(self, pid: Any) -> Any:
        return pid


def torch_arrays(path: Path) -> NamedArrays:
    """A tensor, or the tensors of a dictionary."""
    refusal = SampleError(
        f"{path.name} is a PyTorch file with more than plain tensors, and loading those can run"
        ' code. Save its poses alone: numpy.save("poses.npy", poses.detach().cpu().numpy())'
    )

    def load(tensor: _Tensor) -> Array:
        with opened(path) as file:
            try:
                return _array(zipfile.ZipFile(file), f"{folder}data/", tensor, path)
            except (TypeError, LookupError, OverflowError):
                raise refusal from None

    with opened(path) as file:
        try:
            archive = zipfile.ZipFile(file)
            (index,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
            with archive.open(index) as inner:
                content = _TensorsOnly(io.BytesIO(inner.read(MIB))).load()
        except Exception:  # A pickle can raise anything.
            raise refusal from None
    folder = index.removesuffix("data.pkl")
    entries = content.items() if isinstance(content, dict) else [("", content)]
    loaders = {
        name: functools.partial(load, value)
        for name, value in entries
        if isinstance(name, str) and isinstance(value, _Tensor)
    }
    if not loaders:
        raise refusal
    return NamedArrays(path.name, Lazy(loaders))


def _array(archive: zipfile.ZipFile, folder: str, tensor: _Tensor, path: Path) -> Array:
    _, kind, member, *_ = tensor.storage
    if kind not in _TYPES.values():
        raise TypeError(kind)
    size, shape = np.dtype(kind).itemsize, tuple(map(int, tensor.shape))
    stored = archive.getinfo(f"{folder}{int(member)}")
    if max(math.prod(shape), stored.file_size // size) > MOST_NUMBERS:
        raise SampleError(f"{path.name} exceeds the limit of {MAX_POSES:,} poses")
    strides = [size * int(stride) for stride in tensor.strides]
    # NumPy refuses a shape or strides that reach outside the buffer.
    array: Array = np.ndarray(shape, kind, archive.read(stored), size * int(tensor.offset), strides)
    return array
