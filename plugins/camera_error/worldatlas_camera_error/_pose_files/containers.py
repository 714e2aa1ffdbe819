"""Which kind of file is it? Its first bytes say, or else its name."""

from pathlib import Path

from worldatlas_core import SampleError

from .._text_files import reading
from .json_files import json_arrays
from .named_arrays import NamedArrays
from .numpy_files import numpy_arrays
from .torch_files import torch_arrays

_SAVE = 'Save its poses as .npy: numpy.save("poses.npy", poses)'
_PICKLE = f"is a Python pickle, which is never opened, because that can run code. {_SAVE}"
_NOT_READ = {
    **dict.fromkeys([".pkl", ".pickle", ".joblib"], _PICKLE),
    **dict.fromkeys([".xls", ".xlsx", ".ods"], "is a workbook: save it as CSV"),
    **dict.fromkeys(
        [".safetensors", ".h5", ".hdf5", ".mat", ".parquet"],
        f"is a container that is not read. {_SAVE}",
    ),
    ".bin": "is binary. If it is COLMAP's, run `colmap model_converter --output_type TXT`",
}
_PICKLE_STARTS = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))


def arrays_in(path: Path) -> NamedArrays | None:
    """The arrays of a NumPy, PyTorch or JSON file. None stands for a table in text."""
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise SampleError(f"{path.name} {_NOT_READ[suffix]}")
    with reading(path):
        if not path.is_file():
            path.stat()  # Gives the cause, if there is nothing at all.
            raise SampleError(f"{path.name} is not a file")
        with path.open("rb") as file:
            start = file.read(512)
    if suffix in (".pt", ".pth", ".ckpt") or (start.startswith(b"PK") and b"/data.pkl" in start):
        return torch_arrays(path)
    if start.startswith(_PICKLE_STARTS):
        raise SampleError(f"{path.name} {_PICKLE}")
    if suffix in (".npy", ".npz"):
        return numpy_arrays(path)
    return json_arrays(path) if suffix == ".json" or start.startswith(b"{") else None
