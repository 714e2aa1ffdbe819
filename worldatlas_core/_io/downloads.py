"""Fetches published weights with huggingface_hub, into that library's own cache."""

from collections.abc import Collection
from pathlib import Path

import attrs

from .._contract.errors import Unavailable
from .files import weights_sha256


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

    def find(self, *, download: bool, by_hand: str) -> Path:
        """Return a copy on this machine, fetching one if need be and allowed.

        `by_hand` ends the sentence "Or download URL and ...".
        """
        url = f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.name}"
        remedy = f"Run `worldatlas weights` with a network. Or download {url} and {by_hand}."
        path = self._from_hub(download, remedy)
        if self.sha256 and weights_sha256(path) not in self.sha256:
            raise Unavailable(f"{path} is not the published file", f"Delete it. {remedy}")
        return path

    def _from_hub(self, download: bool, remedy: str) -> Path:
        title = f"{self.repository}/{self.name}"
        try:
            from huggingface_hub import hf_hub_download, try_to_load_from_cache
        except ImportError:
            raise Unavailable(f"{title} cannot be fetched", "pip install huggingface_hub") from None
        cached = try_to_load_from_cache(self.repository, self.name, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        if not download:
            raise Unavailable(f"{title} has not been fetched", remedy)
        try:
            return Path(hf_hub_download(self.repository, self.name, revision=self.revision))
        except Exception as error:  # The hub's errors share no base.
            cause = str(error.__cause__ or error).partition("\n")[0].partition(". ")[0]
            raise Unavailable(f"{title} could not be fetched ({cause})", remedy) from error
