"""`score --each`: every folder is a model, such as a checkpoint of a training run."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._contract.errors import UsageError
from .._engine.job import Model, Options, score_models
from .._engine.settings import Config, Workers
from .._io.folders import has_videos
from .._io.inputs.prompts import maps_videos
from .._io.inputs.records import is_manifest
from .._io.inputs.selection import Inputs, as_list
from .._io.notices import log, some, without_repeats
from .._io.runs.run import Run
from .model_names import name_models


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
    case: str | None = None,
    reference: Inputs | None = None,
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
    given = [] if reference is None else as_list(reference)
    real = {item.resolve() for item in given if isinstance(item, Path)}
    paths = [path for path in paths if path.resolve() not in real]  # A shell's `*` brings it too.
    manifests, folders = [*filter(is_manifest, paths)], _model_folders(paths, gt_videos)
    if not (folders or manifests):
        raise UsageError("There is nothing to score: --each takes folders that contain videos.")
    models, prompts = [], [*filter(maps_videos, paths)]
    for name, path in name_models(folders or manifests, out).items():
        own, predictions = (manifests, path) if folders and manifests else ([path], None)
        run = None if out is None else Path(out, name)
        models.append(Model(name, own + prompts, predictions, run))
    options = Options(
        metrics, camera_path, gt_videos, case, limit, shard, overwrite, progress, reference
    )
    with without_repeats():
        return score_models(models, configuration, options)


def _model_folders(paths: Sequence[Path], gt_videos: Path | str | None) -> list[Path]:
    """A shell's `*` also brings logs, the true videos and links such as `latest`."""
    real: dict[Path, Path] = {}
    for path in sorted(filter(Path.is_dir, paths), key=_links_on_the_way):
        real.setdefault(path.resolve(), path)
    if gt_videos is not None:
        real.pop(Path(gt_videos).resolve(), None)
    empty = [path for path in real.values() if not has_videos(path)]
    if empty:
        log.warning("Skipped the folders that contain no videos: %s.", some([*map(str, empty)]))
    return [path for path in real.values() if path not in empty]


def _links_on_the_way(path: Path) -> int:
    return sum(map(Path.is_symlink, (path, *path.parents)))
