"""Reading the checkpoints without running code from them."""

import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.lib import format as npy

from ..._protocol import Floats
from .layout import Layout, autoencoder_layout, tracker_layout

Tensors: TypeAlias = dict[str, Floats]


class BadCheckpoint(Exception):
    """A file is not the checkpoint that it should be. The message completes "The file ..."."""


def read_tracker(path: Path) -> Tensors:
    """Read BootsTAPIR's `.npy`, which holds a pickled dictionary."""
    return _read(path, _unpickle_parameters, tracker_layout())


def read_autoencoder(path: Path) -> Tensors:
    """Read the track autoencoder's `.npz`."""
    return _read(path, _unzip, autoencoder_layout())


def nest(tensors: Mapping[str, Any], separator: str) -> dict[str, Any]:
    """Turn names that are paths into dictionaries within dictionaries."""
    tree: dict[str, Any] = {}
    for name, tensor in tensors.items():
        *modules, parameter = name.split(separator)
        node = tree
        for module in modules:
            node = node.setdefault(module, {})
        node[parameter] = tensor
    return tree


def _read(path: Path, parse: Callable[[Path], Mapping[str, Any]], layout: Layout) -> Tensors:
    try:
        found = parse(path)
    except BadCheckpoint:
        raise
    except Exception as error:  # A damaged pickle or archive can raise nearly anything.
        cause = str(error).replace(str(path), path.name)
        raise BadCheckpoint(f"cannot be read ({type(error).__name__}: {cause})") from error
    tensors = {}
    for name, shape in layout.items():
        if name not in found:
            raise BadCheckpoint(f"lacks the tensor {name}")
        tensor = np.asarray(found[name])
        if tensor.shape != shape:
            raise BadCheckpoint(f"has {name} in the shape {tensor.shape} instead of {shape}")
        if tensor.dtype.kind != "f" or not np.isfinite(tensor).all():
            raise BadCheckpoint(f"has values in {name} that are not finite floating-point numbers")
        tensors[name] = tensor.astype(np.float32, copy=False)
    return tensors


def _unzip(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))


def _unpickle_parameters(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        major, _ = npy.read_magic(file)
        read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if shape or not dtype.hasobject:
            raise BadCheckpoint("contains a plain array instead of a dictionary of parameters")
        content = _AllowListUnpickler(file).load().item()
    if "params" not in content:
        raise BadCheckpoint("has no entry `params`")
    return {
        f"{module}:{name}": tensor
        for module, parameters in content["params"].items()
        for name, tensor in parameters.items()
    }


class _Discarded:
    """Takes the place of an optimizer's state, which training checkpoints carry along."""

    def __init__(self, *fields: object) -> None:
        pass


def _array_from_jax(rebuild: Callable[..., Any], arguments: Any, state: Any, _: object) -> Any:
    """A pickled JAX array is a pickled NumPy array with some more attributes."""
    array = rebuild(*arguments)
    array.__setstate__(state)
    return array


_ALLOWED: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("collections", "OrderedDict"): dict,
    ("haiku._src.data_structures", "FlatMapping"): dict,
    ("jax._src.array", "_reconstruct_array"): _array_from_jax,
    **{
        (module, name): example.__reduce__()[0]
        for module in ("numpy.core.multiarray", "numpy._core.multiarray")
        for name, example in (("_reconstruct", np.empty(0)), ("scalar", np.float32(0)))
    },
}


class _AllowListUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "optax":
            return _Discarded
        if (module, name) not in _ALLOWED:
            raise BadCheckpoint(f"asks to run {module}.{name}, which a checkpoint has no need of")
        return _ALLOWED[module, name]
