"""The two networks on one device, fed in batches."""

from collections import deque
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..._protocol import (
    EPISODE_LENGTH,
    Episode,
    Floats,
    Progress,
    Tracks,
    Video,
    decoder_visibility,
    portion,
    tracker_visibility,
)
from ..jax_settings import running_on
from ..weights.tensors import Tensors
from . import autoencoder
from .batches import Batches, fetch
from .features import Grids, feature_grids
from .tracker import estimates
from .weights import autoencoder_weights, tracker_weights

_FRAME_COST = 300
"""The features of one frame take about as long as tracking this many points through it."""
_ENCODING_SHARE = 0.15
_TRACK_LENGTHS = (16, 32, 56, 88, 120, EPISODE_LENGTH)
"""The encoder is compiled for these numbers of visible points, not for every clip length."""
_READOUT_LENGTH = 129


class Networks:
    """BootsTAPIR and the track autoencoder, as a `MotionModel`."""

    def __init__(
        self, tracker: Tensors, autoencoder: Tensors, device: jax.Device, precision: str
    ) -> None:
        self._device = device
        self._scope = partial(running_on, device, precision)
        self._tracker = jax.device_put(tracker_weights(tracker, precision), device)
        self._autoencoder = jax.device_put(autoencoder_weights(autoencoder, precision), device)
        # A CPU is fastest when a batch stays in its cache, an accelerator when it is kept full.
        frames, tokens = (1, 1024) if device.platform == "cpu" else (8, 32768)
        self._frame_batches = Batches(frames)
        self._point_batches = Batches(tokens)
        self._support_batches = Batches(tokens)
        self._query_batches = Batches(tokens)

    def track(self, video: Video, queries: Floats, progress: Progress) -> Tracks:
        share = _FRAME_COST / (_FRAME_COST + len(queries))
        grids = self.features(video, portion(progress, 0, share))
        found = self.follow(grids, queries, portion(progress, share, 1))
        return Tracks(found[..., :2], tracker_visibility(found[..., 2], found[..., 3]))

    def reconstruct(self, episode: Episode, progress: Progress) -> Tracks:
        tokens = self.track_tokens(episode.support, portion(progress, 0, _ENCODING_SHARE))
        found = self.decode(
            self.latents(tokens),
            episode.queries,
            episode.frame_count,
            portion(progress, _ENCODING_SHARE, 1),
        )
        return Tracks(found[..., :2], decoder_visibility(found[..., 2], found[..., 3]))

    def features(self, video: Video, progress: Progress) -> Grids:
        """The feature grids of all frames, left on the device."""
        step = partial(feature_grids, self._tracker)
        with self._scope():
            batches = self._frame_batches.run(step, [np.stack(video)], progress)
        return Grids(
            *(jnp.concatenate(parts)[: len(video)] for parts in zip(*batches, strict=True))
        )

    def follow(self, grids: Grids, queries: Floats, progress: Progress) -> Floats:
        """The tracker's last estimate for each query."""

        def last_estimate(batch: Array) -> Array:
            return deque(estimates(self._tracker, grids, batch), maxlen=1).pop()

        with self._scope():
            found = self._point_batches.run(last_estimate, [queries], progress, len(grids.fine))
        return fetch(found, len(queries))

    def track_tokens(self, support: Tracks, progress: Progress) -> Floats:
        """A token for each support track. Invisible points affect nothing, so they are left out."""
        order = np.argsort(~support.visible, axis=1, kind="stable")
        visible = np.take_along_axis(support.visible, order, axis=1)
        positions = np.take_along_axis(support.positions, order[..., None], axis=1)
        points = np.dstack([positions, order.astype(np.float32) / EPISODE_LENGTH])

        groups = np.searchsorted(_TRACK_LENGTHS, visible.sum(axis=1))
        encode = partial(autoencoder.track_tokens, self._autoencoder)
        tokens, rows = [], np.empty(len(groups), np.int32)
        done = 0
        for group in np.unique(groups):
            members, length = np.flatnonzero(groups == group), _TRACK_LENGTHS[group]
            stretch = portion(progress, done / len(rows), (done + len(members)) / len(rows))
            columns = [points[members, :length], visible[members, :length]]
            with self._scope():
                batches = self._support_batches.run(encode, columns, stretch, length)
            tokens.append(fetch(batches, len(members)))
            rows[members] = done + np.arange(len(members))
            done += len(members)
        return np.concatenate(tokens)[rows]

    def latents(self, tokens: Floats) -> Array:
        """The latents of the support tracks' tokens, left on the device."""
        with self._scope():
            return autoencoder.encode(self._autoencoder, jax.device_put(tokens, self._device))

    def decode(
        self, latents: Array, queries: Floats, frame_count: int, progress: Progress
    ) -> Floats:
        """The decoder's output for each query, over the clip's frames."""
        with self._scope():
            memory = autoencoder.decompress(self._autoencoder, latents, frame_count)
            decode = partial(autoencoder.decode, self._autoencoder, memory)
            found = self._query_batches.run(decode, [queries], progress, _READOUT_LENGTH)
        return fetch(found, len(queries))[:, :frame_count]
