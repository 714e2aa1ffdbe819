"""Fetches the weights that are not on the Hugging Face hub. `HF_HUB_OFFLINE` holds here too."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path

from worldatlas_core import Unavailable, cache_dir

from ..._evidence import LPIPS

PACKAGE = "lpips==0.1.4"
LINEAR_SHA256 = {
    "vgg": "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868",
    "alex": "df73285e35b22355a2df87cdb6b70b343713b667eddbda73e1977e0c860835c0",
}
ALEXNET_URL = "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth"
ALEXNET_SHA256 = "7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02"
"""torchvision's ImageNet weights, which the authors' package uses."""
_PATIENCE = 60
"""Seconds: for all of pip's work on a package of 54 kB, or for each piece of a large file."""


def linear_member(net: str) -> str:
    return f"lpips/weights/v0.1/{net}.pth"


def find_linear_weights(net: str, *, download: bool) -> Path:
    """The authors publish them in their package. It requires torchvision, so it is only opened."""

    def fetch(folder: Path) -> Path:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        subprocess.run(
            [*pip, "--no-input", "--dest", folder, PACKAGE],
            capture_output=True,
            check=True,
            timeout=_PATIENCE,
        )
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            return Path(wheel.extract(linear_member(net), folder))

    path = cache_dir() / "weights" / f"lpips-{net}.pth"
    by_hand = f"take {linear_member(net)} from the package {PACKAGE} and pass --set {LPIPS}."
    remedy = _remedy(net, f"{by_hand}linear_checkpoint=FILE")
    return _find(path, LINEAR_SHA256[net], fetch if download else None, remedy)


def find_alexnet(torch_hub: Path, *, download: bool) -> Path:
    """It is kept where torchvision keeps it, so a user of the authors' package has it already."""

    def fetch(folder: Path) -> Path:
        with (
            urllib.request.urlopen(ALEXNET_URL, timeout=_PATIENCE) as source,
            (folder / path.name).open("wb") as file,
        ):
            shutil.copyfileobj(source, file)
        return folder / path.name

    path = torch_hub / "checkpoints" / ALEXNET_URL.rpartition("/")[2]
    remedy = _remedy("alex", f"download {ALEXNET_URL} and pass --set {LPIPS}.checkpoint=FILE")
    return _find(path, ALEXNET_SHA256, fetch if download else None, remedy)


def _remedy(net: str, by_hand: str) -> str:
    command = f"worldatlas weights --metrics {LPIPS} --set {LPIPS}.net={net}"
    return f"Run `{command}` with a network. Or {by_hand}."


def _find(path: Path, sha256: str, fetch: Callable[[Path], Path] | None, remedy: str) -> Path:
    """`fetch` is given an empty folder, and returns the file that it has put there."""
    if path.is_file():
        return path
    if fetch is None:
        raise Unavailable(f"{path.name} has not been fetched", remedy)
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise Unavailable(f"{path.name} has not been fetched, and HF_HUB_OFFLINE is set", remedy)
    with contextlib.ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            fetched = fetch(Path(stack.enter_context(tempfile.TemporaryDirectory(dir=path.parent))))
        except (OSError, HTTPException, subprocess.SubprocessError) as error:
            cause = f"{path.name} could not be fetched ({_cause(error)})"
            raise Unavailable(cause, remedy) from error
        with fetched.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                raise Unavailable(f"What was fetched is not the published {path.name}", remedy)
        return fetched.replace(path)


def _cause(error: Exception) -> str:
    """The errors' own words name folders."""
    if isinstance(error, subprocess.TimeoutExpired):
        return f"pip had not finished after {error.timeout:g} s"
    if isinstance(error, subprocess.CalledProcessError):
        return f"`pip download {PACKAGE}` failed"
    return str(getattr(error, "strerror", None) or error)
