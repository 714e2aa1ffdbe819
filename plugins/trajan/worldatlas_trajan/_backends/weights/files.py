"""Finding a checkpoint: the user's own file, or the published one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import attrs

from worldatlas_core import Checkpoint, HubFile, Unavailable

from .tensors import BadCheckpoint, Tensors, read_autoencoder, read_tracker

_published = partial(HubFile, "google/tapnet", revision="5d3fb48e76c5422841e38501514121e251beabb7")


@attrs.frozen
class PublishedFile:
    """A checkpoint that its authors publish, and the setting that names a copy of it."""

    setting: str
    source: HubFile
    parse: Callable[[Path], Tensors]

    def find(self, given: Path | None, *, download: bool) -> Checkpoint:
        """Return the `given` file or else the published one, fetched if need be and allowed."""
        if given is not None:
            path = given.expanduser().absolute()
            if not path.is_file():
                raise Unavailable(f"There is no file {path.name}", self._remedy)
            return Checkpoint(self.setting, path, published_sha256=self.source.sha256)
        path = self.source.find(download=download, by_hand=f"set trajan.{self.setting} to its path")
        return Checkpoint(self.setting, path, from_source=True)

    def read(self, path: Path) -> Tensors:
        """Return the file's tensors, all present and in their shapes."""
        try:
            return self.parse(path)
        except BadCheckpoint as error:
            raise Unavailable(f"The checkpoint {path.name} {error}", self._remedy) from error

    @property
    def _remedy(self) -> str:
        return (
            f"Set trajan.{self.setting} to an intact copy of {self.source.name} from "
            f"https://huggingface.co/{self.source.repository}."
        )


TRACKER = PublishedFile(
    "tracker_checkpoint", _published("bootstapir_checkpoint_v2.npy"), read_tracker
)
AUTOENCODER = PublishedFile(
    "autoencoder_checkpoint", _published("track_autoencoder_ckpt.npz"), read_autoencoder
)
