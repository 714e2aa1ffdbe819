"""`score --each`: every folder is a model, such as a checkpoint of a training run."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from .._contract.errors import UsageError
from .._engine.job import Model, Options, score_models
from .._engine.settings import Config, Workers
from .._io.folders import find_media
from .._io.inputs.records import is_manifest
from .._io.media import natural_order
from .._io.notices import log, some, without_repeats
from .._io.runs.run import Run


def score_each(
    inputs: Iterable[Path | str],
    *,
    out: Path | str | None = None,
    metrics: Sequence[str] | str | None = None,
    profile: str | None = None,
    policies: str | None = None,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    camera_path: Sequence[str] | str | None = None,
    gt_videos: Path | str | None = None,
    limit: int | None = None,
    workers: Workers = None,
    shard: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> list[Run]:
    """Score each folder as a model, into `out/NAME`, loading the networks once.

    A manifest among the folders lists the samples, and each folder is then its `predictions`.
    Without folders, each manifest is a model. The other arguments are those of `score`.
    """
    configuration = Config(profile, config, settings, policies, workers)
    typed = [inputs] if isinstance(inputs, str | Path) else inputs
    paths = [Path(os.path.normpath(Path(path).absolute())) for path in typed]
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"{missing[0]} does not exist.")
    manifests, folders = [*filter(is_manifest, paths)], _model_folders(paths, gt_videos)
    if not (folders or manifests):
        raise UsageError("There is nothing to score: --each takes folders that contain videos.")
    models = []
    for name, path in _named(folders or manifests).items():
        own, predictions = (manifests, path) if folders and manifests else ([path], None)
        models.append(Model(name, own, predictions, None if out is None else Path(out, name)))
    options = Options(metrics, camera_path, gt_videos, limit, shard, overwrite, progress)
    with without_repeats():
        return score_models(models, configuration, options)


def _model_folders(paths: Sequence[Path], gt_videos: Path | str | None) -> list[Path]:
    """A shell's `*` also brings logs, the true videos and links such as `latest`."""
    real: dict[Path, Path] = {}
    for path in sorted(filter(Path.is_dir, paths), key=Path.is_symlink):
        real.setdefault(path.resolve(), path)
    if gt_videos is not None:
        real.pop(Path(gt_videos).resolve(), None)
    empty = [path for path in real.values() if not any(find_media(path, []))]
    if empty:
        log.warning("Skipped the folders that contain no videos: %s.", some([*map(str, empty)]))
    return [path for path in real.values() if path not in empty]


def _shared(parts: Sequence[tuple[str, ...]]) -> int:
    """How many leading parts are the same in all."""
    return len([*takewhile(lambda same: len(set(same)) == 1, zip(*parts, strict=False))])


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """Each by its own name or, as for `*/videos`, by the parts in which the paths differ."""
    parts = [(path if path.is_dir() else path.with_suffix("")).parts for path in paths]
    names = [own[-1] for own in parts]
    if len(set(names)) < len(names):
        start, end = _shared(parts), _shared([own[::-1] for own in parts])
        names = ["_".join(own[start : len(own) - end]) or own[-1] for own in parts]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two models would be named `{repeated[0]}`. Rename one.")
    return dict(sorted(zip(names, paths, strict=True), key=lambda one: natural_order(one[0])))
