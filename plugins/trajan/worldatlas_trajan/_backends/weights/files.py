"""Finding a checkpoint: the user's own file, or the published one in the cache."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

import attrs

from worldatlas_core import Checkpoint, Unavailable, cache_dir

from .tensors import BadCheckpoint, Tensors, read_autoencoder, read_tracker

log = logging.getLogger("worldatlas")

_TIMEOUT_SECONDS = 30.0


@attrs.frozen
class PublishedFile:
    """A checkpoint that its authors publish, and the setting that names a copy of it."""

    setting: str
    url: str
    parse: Callable[[Path], Tensors]

    def find(self, given: Path | None, *, download: bool) -> Checkpoint:
        """Return the `given` file or else the cached one, fetching that if need be and allowed."""
        if given is not None:
            path = given.expanduser().absolute()
            if not path.is_file():
                raise Unavailable(f"There is no file {path}", self._remedy)
            return Checkpoint(self.setting, path)
        path = cache_dir() / "weights" / "trajan" / self._file_name
        if not path.is_file():
            if _offline():
                cause = f"{path.name} is not in {path.parent}, and HF_HUB_OFFLINE forbids downloads"
                raise Unavailable(cause, self._remedy)
            if not download:
                remedy = "Run `worldatlas weights` to fetch what is missing."
                raise Unavailable(f"{path.name} is not in {path.parent}", remedy)
            self._download(path)
        return Checkpoint(self.setting, path, from_source=True)

    def read(self, path: Path) -> Tensors:
        """Return the file's tensors, all present and in their shapes."""
        try:
            return self.parse(path)
        except BadCheckpoint as error:
            raise Unavailable(f"The checkpoint {path} {error}", self._remedy) from error

    @property
    def _file_name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def _remedy(self) -> str:
        return f"Download {self.url} and set trajan.{self.setting} to its path."

    def _download(self, path: Path) -> None:
        """Fetch the file once for all jobs. It takes its name only when it has proved readable."""
        import filelock

        partial = path.with_name(f"{path.name}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(path.with_name(f"{path.name}.lock")):
                if path.is_file():
                    return
                try:
                    _fetch(self.url, partial)
                    self.parse(partial)
                    partial.replace(path)
                finally:
                    partial.unlink(missing_ok=True)
        except BadCheckpoint as error:
            raise Unavailable(f"What was sent as {path.name} {error}", self._remedy) from error
        except OSError as error:  # The errors of requests are among them.
            cause = f"{path.name} could not be downloaded to {path.parent}: {error}"
            raise Unavailable(cause, self._remedy) from error


def _fetch(url: str, path: Path) -> None:
    import requests

    log.info("Downloading %s", url)
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        with path.open("wb") as file:
            file.writelines(response.iter_content(1 << 20))


def _offline() -> bool:
    """Hugging Face's switch, which is what people set to keep a job off the network."""
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in {"1", "ON", "TRUE", "YES"}


TRACKER = PublishedFile(
    "tracker_checkpoint",
    "https://storage.googleapis.com/dm-tapnet/bootstap/bootstapir_checkpoint_v2.npy",
    read_tracker,
)
AUTOENCODER = PublishedFile(
    "autoencoder_checkpoint",
    "https://storage.googleapis.com/dm-tapnet/trajan/track_autoencoder_ckpt.npz",
    read_autoencoder,
)
