"""Files that hold poses but are not read, and how to convert each."""

from pathlib import Path

from worldatlas_core import SampleError

from .._text_files import reading

_NOT_OPENED = "which is never opened, because that can run code. Save its poses as .npy:"
_PYTORCH = (
    f"is a PyTorch file, {_NOT_OPENED}"
    ' numpy.save("poses.npy", torch.load(FILE).detach().cpu().numpy())'
)
_PICKLE = f'is a Python pickle, {_NOT_OPENED} numpy.save("poses.npy", poses)'
_BY_SUFFIX = {
    **dict.fromkeys([".pt", ".pth", ".ckpt"], _PYTORCH),
    **dict.fromkeys([".pkl", ".pickle", ".joblib"], _PICKLE),
    **dict.fromkeys([".xls", ".xlsx", ".ods"], "is a workbook: save it as CSV"),
    **dict.fromkeys(
        [".safetensors", ".h5", ".hdf5", ".mat", ".parquet"],
        'is a container that is not read. Save its poses as .npy: numpy.save("poses.npy", poses)',
    ),
    ".bin": "is binary. If it is COLMAP's, run `colmap model_converter --output_type TXT`",
}
_PICKLE_STARTS = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))


def refuse_other_files(path: Path) -> None:
    """Raise `SampleError` if the file's first bytes or its name show such a kind."""
    problem = _BY_SUFFIX.get(path.suffix.lower())
    if problem != _PYTORCH and path.is_file():
        with reading(path), path.open("rb") as file:
            start = file.read(512)
        if start.startswith(b"PK") and b"/data.pkl" in start:
            problem = _PYTORCH
        elif start.startswith(_PICKLE_STARTS) and path.suffix.lower() != ".bin":
            problem = _PICKLE
    if problem:
        raise SampleError(f"{path} {problem}")
