"""Finds a benchmark sample's video in a model's folder, and checks the hashes that bind them."""

import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..._contract.errors import UsageError
from ..._contract.samples import Sample
from ..files import file_sha256
from ..folders import composed, find_media, name_parts
from ..media import VIDEO_SUFFIXES


class Predictions:
    """The folder given as `--predictions`."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UsageError(f"--predictions {root} is not a folder.")
        self.root = root.absolute()

    @functools.cached_property
    def by_name(self) -> dict[str, list[Path]]:
        """Ids are looked up here and never joined to a path, so none can leave the folder."""
        index: dict[str, list[Path]] = {}
        for path in find_media(self.root, []):
            index.setdefault("/".join(name_parts(path, self.root)), []).append(path)
        return index

    def find(self, record: Mapping[str, Any], stem: str, suite: str) -> Path | None:
        """The sample's video, or None if it is missing. Raise `ValueError` for a bad binding."""
        binding = record.get("prediction_binding")
        if isinstance(binding, dict) and binding.get("path"):
            return self._bound(binding)
        names = (f"{suite}/{stem}", stem)
        found = [path for name in names for path in self.by_name.get(composed(name), ())]
        return min(found, key=_preference, default=None)

    def _bound(self, binding: Mapping[str, Any]) -> Path:
        named = Path(str(binding["path"]))
        if named.is_absolute():  # The folder may have moved since the binding was made.
            named = Path(os.path.relpath(named, str(binding.get("predictions_root", self.root))))
        if ".." in named.parts:
            raise ValueError(f"the bound video {binding['path']} is outside --predictions")
        return self.root / named


def _preference(path: Path) -> int:
    suffix = path.suffix.lower()
    return VIDEO_SUFFIXES.index(suffix) if suffix in VIDEO_SUFFIXES else len(VIDEO_SUFFIXES)


def check_bindings(samples: Iterable[Sample]) -> None:
    """Stop the job if a video or source image is not the one that its manifest pins."""
    for sample in samples:
        if problem := _binding_problem(sample):
            raise UsageError(f"The `prediction_binding` of {sample.id} is violated: {problem}.")


def _binding_problem(sample: Sample) -> str | None:
    binding = sample.fields.get("prediction_binding")
    if not binding:
        return None
    if not isinstance(binding, dict):
        return "it must be a JSON object"
    if composed(str(binding.get("sample_id", sample.id))) != sample.id:
        return f"it was made for the sample {binding['sample_id']}"
    if source_hash := str(binding.get("source_sha256") or "").lower():
        if str(sample.fields.get("source_sha256", source_hash)).lower() != source_hash:
            return "its source_sha256 is not the sample's"
        image = sample.file("path")
        if image and image.is_file() and file_sha256(image) != source_hash:
            return f"{image} does not match source_sha256"
    if video_hash := str(binding.get("prediction_sha256") or "").lower():
        if sample.path is None or not sample.path.is_file():
            return f"the video {sample.path or ''} is missing"
        if file_sha256(sample.path) != video_hash:
            return f"{sample.path} does not match prediction_sha256"
    return None
