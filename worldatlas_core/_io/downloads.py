"""Fetches published weights with huggingface_hub, into that library's own cache."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path

import attrs

from .._contract.errors import Unavailable
from .files import weights_sha256

_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
"""As `transformers` names them, in the order in which it prefers them."""
_SETTINGS = ("*.json", "merges.txt", "vocab.txt", "*.model")
"""A model's configuration, preprocessing and vocabulary. Code is never fetched."""


@attrs.frozen
class HubFile:
    """A file on the Hugging Face hub. `HF_HOME`, `HF_ENDPOINT` and `HF_HUB_OFFLINE` apply.

    The plugin that uses it must depend on huggingface_hub.
    """

    repository: str
    name: str
    revision: str = attrs.field(default="main", kw_only=True)
    sha256: Collection[str] = attrs.field(default=(), kw_only=True)
    """If any are given, the file must have one of these hashes."""

    def find(self, *, download: bool, by_hand: str, options: str = "") -> Path:
        """Return a copy on this machine, fetching one if need be and allowed.

        `by_hand` ends the sentence "Or download URL and ...". `options` are those that
        `worldatlas weights` needs to fetch it.
        """
        url = f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.name}"
        command = f"worldatlas weights {options}".strip()
        remedy = f"Run `{command}` with a network. Or download {url} and {by_hand}."
        return self._find(download, remedy)

    def _find(self, download: bool, remedy: str) -> Path:
        title = f"{self.repository}/{self.name}"
        with _fetching(title, remedy, download):
            from huggingface_hub import hf_hub_download, try_to_load_from_cache

            path = try_to_load_from_cache(self.repository, self.name, revision=self.revision)
            if not isinstance(path, str):
                if not download:
                    raise Unavailable(f"{title} has not been fetched", remedy)
                path = hf_hub_download(self.repository, self.name, revision=self.revision)
        if self.sha256 and weights_sha256(Path(path)) not in self.sha256:
            cause = f"The cached {title} is not the published file"
            raise Unavailable(cause, f"Delete it from Hugging Face's cache. {remedy}")
        return Path(path)


@attrs.frozen
class HubModel:
    """A `transformers` model on the Hugging Face hub, for a `HubBackend`."""

    repository: str
    revision: str
    """Give a commit, so that the numbers never follow a branch."""
    files: Collection[str] = attrs.field(default=("config.json", "model.safetensors"), kw_only=True)
    """All that is read of it. If there are none, the hub is asked."""
    sha256: str | None = attrs.field(default=None, kw_only=True)
    """Of its one file of weights, by which a user's own copy is known to be the published one."""

    def find(self, *, download: bool, remedy: str) -> list[Path]:
        """Its files on this machine, all in one folder, fetching them if need be and allowed."""
        if not self.files:
            return self._unlisted(download, remedy)
        return [
            HubFile(
                self.repository,
                name,
                revision=self.revision,
                sha256=[self.sha256] if self.sha256 and is_weights(Path(name)) else (),
            )._find(download, remedy)
            for name in self.files
        ]

    def _unlisted(self, download: bool, remedy: str) -> list[Path]:
        for weights in _WEIGHTS:
            with _fetching(self.repository, remedy, download):
                from huggingface_hub import snapshot_download

                folder = snapshot_download(
                    self.repository,
                    revision=self.revision,
                    allow_patterns=[weights, *_SETTINGS],
                    ignore_patterns="*/*",
                    local_files_only=not download,
                )
            if files := model_files(Path(folder)):
                return files
        raise Unavailable(f"{self.repository} has no weights for torch here", remedy)


def is_weights(path: Path) -> bool:
    return path.suffix in (".safetensors", ".bin")


def model_files(folder: Path) -> list[Path]:
    """The files that `transformers` may read of a saved model, or none if it has no weights."""
    for names in _WEIGHTS:
        if weights := list(folder.glob(names)):
            settings = [path for pattern in _SETTINGS for path in folder.glob(pattern)]
            return sorted(path for path in weights + settings if not path.name.startswith("."))
    return []


@contextlib.contextmanager
def _fetching(title: str, remedy: str, download: bool) -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except ImportError:
        raise Unavailable(f"{title} cannot be fetched", "pip install huggingface_hub") from None
    except Exception as error:  # The hub's errors share no base.
        if not download:
            raise Unavailable(f"{title} has not been fetched", remedy) from error
        root = error.__cause__ or error
        # The text of the system's errors names folders.
        words = getattr(root, "strerror", None) or root
        cause = str(words).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise Unavailable(f"{title} could not be fetched ({cause})", remedy) from error
