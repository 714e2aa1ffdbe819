"""The benchmark's protocol: which points are tracked, and which tracks are held out.

The official backends follow it, so the order of the random draws here is part of the metric.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

METRIC = "trajan"
SIZE = 256
"""The side of the square to which frames are resized. Distances are in its pixels."""
EPISODE_LENGTH = 150
"""The most frames that are seen, and the length to which tracks are padded."""

Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Video: TypeAlias = Sequence[NDArray[np.uint8]]
"""Frames of SIZE x SIZE x RGB."""
Progress: TypeAlias = Callable[[float], None]


class Tracks(NamedTuple):
    """Points followed through time."""

    positions: Floats
    """Points x frames x (x, y)."""
    visible: Flags
    """Points x frames."""

    def take(self, points: NDArray[np.intp] | slice) -> "Tracks":
        return Tracks(self.positions[points], self.visible[points])

    def until(self, frame_count: int) -> "Tracks":
        return Tracks(self.positions[:, :frame_count], self.visible[:, :frame_count])


@attrs.frozen(eq=False, kw_only=True)
class Episode:
    """All that a reconstruction may know. Positions are shares of the frame's side."""

    support: Tracks
    """Padded to `EPISODE_LENGTH` with invisible points."""
    queries: Floats
    """Targets x (frame, x, y): one visible point of each held-out track."""
    frame_count: int


class MotionModel(Protocol):
    """The two steps in which backends differ."""

    def track(self, video: Video, queries: Floats, progress: Progress) -> Tracks:
        """Follow points given as (frame, y, x) through the whole video, in pixels."""

    def reconstruct(self, episode: Episode, progress: Progress) -> Tracks:
        """Predict the held-out tracks over the episode's frames, as shares of the side."""


def sample_seed(base_seed: int, sample_id: str) -> int:
    """The 64-bit seed of all draws for one sample."""
    digest = hashlib.sha256(f"{base_seed}:{sample_id}".encode()).digest()
    return int.from_bytes(digest[:8], "little")


def draw_points(rng: np.random.Generator, frame_count: int, count: int) -> Floats:
    """Draw the points to track, as (frame, y, x)."""
    columns = [rng.integers(0, limit, count) for limit in (frame_count, SIZE, SIZE)]
    return np.stack(columns, axis=1).astype(np.float32)


def hold_out(rng: np.random.Generator, tracks: Tracks, target_count: int) -> tuple[Episode, Tracks]:
    """Split tracks in pixels into an episode and the padded targets that it should predict."""
    count, frame_count = tracks.visible.shape
    padding = (0, 0), (0, EPISODE_LENGTH - frame_count)
    padded = Tracks(
        np.pad((tracks.positions + 0.5) / SIZE, (*padding, (0, 0))), np.pad(tracks.visible, padding)
    )
    order = rng.permutation(count)
    targets = padded.take(order[:target_count])
    # The draws that `rng.choice` makes among each target's visible frames, all at once.
    ranks = rng.integers(np.maximum(targets.visible.sum(axis=1), 1))
    frames = (targets.visible.cumsum(axis=1) > ranks[:, None]).argmax(axis=1)
    queries = np.column_stack([frames, targets.positions[np.arange(target_count), frames]])
    episode = Episode(
        support=padded.take(order[target_count:]),
        queries=queries.astype(np.float32),
        frame_count=frame_count,
    )
    return episode, targets


def tracker_visibility(occlusion: Floats, expected_distance: Floats) -> Flags:
    """Where the tracker's logits say that a point is both unoccluded and well located."""
    return _both_unlikely(occlusion, expected_distance)


def decoder_visibility(visible_logits: Floats, certain_logits: Floats) -> Flags:
    """Where a reconstructed point counts as visible.

    The benchmark applies the tracker's rule to logits of the opposite sense and negates it, so a
    point is occluded only where the decoder thinks it neither visible nor certain.
    """
    return ~_both_unlikely(visible_logits, certain_logits)


def _both_unlikely(first: Floats, second: Floats) -> Flags:
    """(1 - sigmoid(first)) (1 - sigmoid(second)) > 1/2, in a form that cannot overflow."""
    unlikely: Flags = np.logaddexp(0, first) + np.logaddexp(0, second) < np.log(2)
    return unlikely


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Report one step's progress as the stretch from `start` to `end` of the whole."""
    return lambda fraction: progress(start + (end - start) * fraction)
