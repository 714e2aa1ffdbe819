"""What the official backends share: their settings, and the protocol from frames to evidence."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Backend, Context, Frame, Sample, SampleError

from .._evidence import TrackEvidence
from .._preprocessors import SquareEpisode
from .._protocol import (
    EPISODE_LENGTH,
    METRIC,
    SIZE,
    MotionModel,
    Tracks,
    Video,
    draw_points,
    hold_out,
    portion,
    sample_seed,
)

_TRACKING_SHARE = 0.9


def track_count(default: int) -> int:
    """Declare a setting that is a number of tracks."""
    return attrs.field(default=default, validator=attrs.validators.gt(0))


@attrs.frozen(kw_only=True)
class TrackBackend(Backend[TrackEvidence]):
    """Tracks random points, holds some out, and has its model reconstruct those."""

    metric = METRIC
    preprocess = SquareEpisode.name

    seed: int = 17
    support_track_count: int = track_count(2048)
    target_track_count: int = track_count(2048)

    @abstractmethod
    def model(self) -> MotionModel:
        """The tracker and the reconstruction, loaded."""

    def provenance(self) -> dict[str, Any]:
        """What the result's `details` say about the model."""
        return {}

    def load(self) -> None:
        self.model()

    def inputs(self, sample: Sample) -> Mapping[str, Any]:
        return {"sample_id": sample.id}

    def measure(self, frames: Iterator[Frame], context: Context) -> TrackEvidence:
        video = _collect(frames)
        model = self.model()
        seed = sample_seed(self.seed, context.inputs["sample_id"])
        rng = np.random.default_rng(seed)
        points = draw_points(rng, len(video), self.support_track_count + self.target_track_count)
        tracks = model.track(video, points, portion(context.progress, 0, _TRACKING_SHARE))
        _require_finite(tracks, "tracker")
        episode, targets = hold_out(rng, tracks, self.target_track_count)
        targets = targets.until(len(video))
        predicted = model.reconstruct(episode, portion(context.progress, _TRACKING_SHARE, 1))
        _require_finite(predicted, "reconstruction")
        return TrackEvidence(
            target_tracks=targets.positions * SIZE,
            target_visible=targets.visible,
            reconstructed_tracks=predicted.positions * SIZE,
            reconstructed_visible=predicted.visible,
            query_frames=episode.queries[:, 0].astype(np.int32),
            details={
                **self.provenance(),
                "frame_count": len(video),
                "episode_length": EPISODE_LENGTH,
                "analysis_size": SIZE,
                "sampled_track_count": len(points),
                "support_track_count": self.support_track_count,
                "target_track_count": self.target_track_count,
                "seed": seed,
            },
        )


def _collect(frames: Iterator[Frame]) -> Video:
    """Keep the episode's frames, refusing what another preprocessor may have left unresized."""
    kept = []
    for frame in islice(frames, EPISODE_LENGTH):
        height, width = frame.shape[:2]
        if (height, width) != (SIZE, SIZE):
            raise SampleError(
                f"TRAJAN needs frames of {SIZE}x{SIZE} and was given {width}x{height}. "
                f"Set trajan.preprocess to `{SquareEpisode.name}`."
            )
        kept.append(frame)
    return kept


def _require_finite(tracks: Tracks, source: str) -> None:
    """NaN is never within a threshold, so it would pass for a low score."""
    if not np.isfinite(tracks.positions).all():
        raise SampleError(f"The {source} gave positions that are not finite. Check its weights.")
