"""Same-input examples: verifying shortlisted pairs, and the manifest that accounts for them."""

import datetime
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ..._analysis.benchmark import shortlist
from ..._analysis.benchmark.shortlist import Candidate
from ..._analysis.means.cells import standing_notes
from ..._analysis.reading.video_scores import VideoKey, VideoScores
from ..._analysis.verdicts.ranking import Standings
from ..._io.benchmark.suites import STRATA
from ..._io.files import file_sha256
from ..._io.frame_folders import content_sha256
from ..._io.sharing import file_name, shared_fields
from . import matching, media
from .videos import Video

MANIFEST = "curated_same_case_manifest.json"

_MANIFEST_VERSION = 5
_SHOWN = 3


@attrs.frozen(kw_only=True)
class Side:
    """The higher or the lower scoring half of an example."""

    series: VideoScores
    video: Video
    inliers: int


@attrs.frozen(kw_only=True)
class Example:
    """Two videos that were shown to start from one image."""

    candidate: Candidate
    place: int
    """On the shortlist."""
    high: Side
    low: Side
    prompt: str | None
    input_file: Path
    input_asset: Path


@attrs.frozen
class Examples:
    """The outcome for every candidate that was looked at."""

    shown: list[Example] = attrs.Factory(list)
    rejected: list[tuple[Candidate, str]] = attrs.Factory(list)


def verify(shortlists: Iterable[Sequence[Candidate]], videos: Mapping[VideoKey, Video]) -> Examples:
    """Go down each shortlist until enough candidates have passed."""
    examples = Examples()
    for candidates in shortlists:
        enough = len(examples.shown) + _SHOWN
        for place, candidate in enumerate(candidates, start=1):
            outcome = _verified(candidate, place, videos)
            if isinstance(outcome, str):
                examples.rejected.append((candidate, outcome))
            else:
                examples.shown.append(outcome)
            if len(examples.shown) == enough:
                break
    return examples


def _verified(candidate: Candidate, place: int, videos: Mapping[VideoKey, Video]) -> Example | str:
    """The example, or else why the candidate is not one."""
    pair = [(side.series, videos[key]) for side, _, key in candidate.contrast.shown]
    prompts = {video.prompt for _, video in pair} - {None}
    if len(prompts) > 1:
        return "the runs have different prompts for it"
    inputs = (media.input_image(video.row, video.source.folder) for _, video in pair)
    given = next(filter(None, inputs), None)
    if given is None:
        return "its input image cannot be read"
    sides, contents = [], set()
    for series, video in pair:
        if isinstance(video.file, str) or (frame := video.frame(0)) is None:
            return f"the video of {series.model} cannot be read"
        count = matching.inliers(given[1], media.fit(frame, media.PREVIEW_BOX))
        if count < matching.LEAST_INLIERS:
            return f"the first frame of {series.model} does not match the input ({count} inliers)"
        sides.append(Side(series=series, video=video, inliers=count))
        contents.add(content_sha256(video.file))
    high, low = sides
    if len(contents) == 1:
        return "both runs scored the same video"
    if not (high.video.plays and low.video.plays):
        return "a video cannot be played to its end"
    asset = high.video.media_folder / f"{high.video.stem}-example.jpg"
    media.write_jpeg(asset, given[1])
    return Example(
        candidate=candidate,
        place=place,
        high=high,
        low=low,
        prompt=next(iter(prompts), None),
        input_file=given[0],
        input_asset=asset,
    )


def manifest(examples: Examples, ranked: Standings) -> dict[str, Any]:
    """The audit file, in the benchmark's format. No person has reviewed the choice."""
    return {
        "version": _MANIFEST_VERSION,
        "generated_at": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "reviewed_at": None,
        "source_reports_root": None,
        "sources": {source.model: _name(source.location) for source in ranked.rows},
        "selection": shortlist.RULE,
        "same_case_fields": ["suite", "metric", "sample_id", "prompt"],
        "visible_model_names": True,
        "examples": [_entry(example) for example in examples.shown],
        "rejected": [_identity(one) | {"reason": reason} for one, reason in examples.rejected],
    }


def _name(path: Path | None) -> str | None:
    return path.resolve().name if path else None


def _identity(candidate: Candidate) -> dict[str, Any]:
    _, _, (_, suite, name) = candidate.contrast.shown[0]
    return {"suite": suite, "metric": candidate.contrast.high.series.metric, "sample_id": name}


def _entry(example: Example) -> dict[str, Any]:
    candidate, prompt, source = example.candidate, example.prompt, example.input_file
    prompt_hash = prompt and hashlib.sha256(prompt.encode(errors="replace")).hexdigest()
    targets = (side.video.row.prompt_target for side in (example.high, example.low))
    return _identity(candidate) | {
        "prompt": prompt,
        "prompt_source": prompt and ("prompt_target" if any(targets) else "prompt"),
        "source_path": source.name,
        **{field: getattr(example.high.video.row, field) for field in STRATA},
        "gap": candidate.contrast.gap,
        "rank_score": candidate.rank_score,
        "distribution": candidate.distribution,
        "selection_source": "automatic",
        "selection_rank": example.place,
        "input_asset": f"media/{example.input_asset.name}",
        "high_asset": f"media/{example.high.video.stem}.mp4",
        "low_asset": f"media/{example.low.video.stem}.mp4",
        "high": _identity(candidate) | _side_entry(example.high),
        "low": _identity(candidate) | _side_entry(example.low),
        "input_verification": {
            "method": matching.METHOD,
            "minimum_required_inliers": matching.LEAST_INLIERS,
            "high_inliers": example.high.inliers,
            "low_inliers": example.low.inliers,
            "source_sha256": content_sha256(source),
            "published_input_sha256": file_sha256(example.input_asset),
            "prompt_sha256": prompt_hash,
        },
    }


def _side_entry(side: Side) -> dict[str, Any]:
    series, row = side.series, side.video.row
    result = row.metrics[series.metric]
    return {
        "sample_id": row.sample_id,
        "model": series.model,
        "normalized": series.measurements[row.sample_id].score,
        "raw": result.raw,
        "details": shared_fields(result.details),
        "backend": result.backend,
        "status": series.method.status,
        "notes": standing_notes(series.method, series.scale.normalization.caveats()),
        "prediction_path": file_name(row.prediction_path),
        "report_dir": _name(series.source.folder),
        "model_aggregate_score": series.scale.aggregation.aggregate(
            series.scores() if series.method.status == "official" else series.cases.values
        ),
    }
