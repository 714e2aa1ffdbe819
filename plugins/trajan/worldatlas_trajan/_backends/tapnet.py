"""Google DeepMind's own code, called as the benchmark calls it. Importing this imports tapnet."""

from functools import partial
from typing import Any

import jax
import numpy as np
from tapnet.models import tapir_model
from tapnet.trajan import track_autoencoder
from tapnet.utils import model_utils

from .._protocol import (
    Episode,
    Floats,
    Progress,
    Tracks,
    Video,
    decoder_visibility,
    tracker_visibility,
)
from .jax_settings import benchmark_random_numbers, running_on
from .weights.tensors import Tensors, nest

CHUNK_SIZE = 32


class Tapnet:
    """tapnet's BootsTAPIR and track autoencoder, as a `MotionModel`."""

    def __init__(
        self, tracker: Tensors, autoencoder: Tensors, device: jax.Device, precision: str
    ) -> None:
        self._scope = partial(running_on, device, precision)
        self._tracker = tapir_model.ParameterizedTAPIR(
            nest(tracker, ":"),
            {},
            tapir_kwargs={
                "bilinear_interp_with_depthwise_conv": False,
                "pyramid_level": 1,
                "extra_convs": True,
                "softmax_temperature": 10.0,
            },
        )
        self._autoencoder = track_autoencoder.TrackAutoEncoder(decoder_scan_chunk_size=CHUNK_SIZE)
        self._autoencoder_variables = {"params": nest(autoencoder, "/")}
        self._track_chunk = jax.jit(self._call_tracker)
        self._reconstruct = jax.jit(self._call_autoencoder)

    def track(self, video: Video, queries: Floats, progress: Progress) -> Tracks:
        return self.follow(*self.features(video), queries, progress)

    def features(self, video: Video) -> tuple[Any, Any]:
        """The video as the tracker takes it, and its feature grids."""
        with self._scope():
            frames = model_utils.preprocess_frames(np.stack(video)[None])
            return frames, self._tracker.get_feature_grids(frames, is_training=False)

    def follow(self, frames: Any, grids: Any, queries: Floats, progress: Progress) -> Tracks:
        chunks = []
        with self._scope():
            for start in range(0, len(queries), CHUNK_SIZE):
                progress(start / len(queries))
                chunk = self._track_chunk(frames, grids, queries[None, start : start + CHUNK_SIZE])
                chunks.append(jax.device_get(chunk))
        positions, *logits = (np.concatenate(parts) for parts in zip(*chunks, strict=True))
        return Tracks(positions, tracker_visibility(*logits))

    def reconstruct(self, episode: Episode, progress: Progress) -> Tracks:
        progress(0)
        count = len(episode.queries)
        inputs = {
            "support_tracks": episode.support.positions[None],
            "support_tracks_visible": episode.support.visible[None, ..., None].astype(np.float32),
            "query_points": np.pad(episode.queries, ((0, -count % CHUNK_SIZE), (0, 0)))[None],
            "boundary_frame": np.array([episode.frame_count], np.int32),
        }
        with self._scope(), benchmark_random_numbers():
            outputs = jax.device_get(self._reconstruct(inputs))
        visible = decoder_visibility(outputs.visible_logits, outputs.certain_logits)
        return Tracks(outputs.tracks[0, :count], visible[0, :count, :, 0]).until(
            episode.frame_count
        )

    def _call_tracker(self, frames: Any, grids: Any, queries: Any) -> list[Any]:
        outputs = self._tracker(
            video=frames,
            query_points=queries,
            is_training=False,
            query_chunk_size=CHUNK_SIZE,
            feature_grids=grids,
        )
        return [outputs[key][0] for key in ("tracks", "occlusion", "expected_dist")]

    def _call_autoencoder(self, inputs: dict[str, Any]) -> Any:
        return self._autoencoder.apply(self._autoencoder_variables, inputs)
