"""Stand-in BootsTAPIR and TRAJAN checkpoints, in the formats of the published ones.

They are seeded noise with a few edits that make tracks follow the clip. The expected values in
../data are those of unmodified tapnet on these weights, and say nothing about video quality.
"""

from pathlib import Path

import numpy as np
from seeded_weights import seeded_tensors

from worldatlas_trajan._backends.weights.tensors import nest

DATA = Path(__file__).resolve().parent.parent / "data"


def tracker_params():
    """Haiku parameters as {module path: {parameter: array}}."""
    tensors = seeded_tensors(DATA / "bootstapir.layout.json")
    # Smoother ResNet kernels and strong centre taps in the heat-map layers make the heat map
    # peak at the true match, so most points follow the clip.
    for name, value in tensors.items():
        if "/resnet/" in name and value.shape[:2] == (3, 3):
            value += 0.25 * sum(value[row, column] for row in range(3) for column in range(3))
    tensors["tapir/~/cost_volume_regression_1:w"][1, 1] += 1.0
    tensors["tapir/~/cost_volume_regression_2:w"][1, 1] += 0.07
    # Position and logit updates need a larger scale than feature updates.
    tensors["tapir/~/pips_mlp_mixer/linear_1:w"][:, :4] *= 24.0
    # This leaves a good mix of visible and occluded points.
    tensors["tapir/~/occlusion_out:b"] += np.float32([-2.4, 2.3])
    return nest(tensors, ":")


def autoencoder_params():
    """Flax parameters as {slash-separated name: array}."""
    tensors = seeded_tensors(DATA / "autoencoder.layout.json")
    encoder, encoder_bias = tensors["query_encoder/kernel"], tensors["query_encoder/bias"]
    head, head_bias = tensors["track_predictor/kernel"], tensors["track_predictor/bias"]

    # The query passes through two sine embeddings in a row. Where the product of the two
    # frequencies is large the feature is float32 rounding noise, so those rows are damped.
    octave = np.arange(64) % 32 // 3
    octaves = np.concatenate([octave, octave, [0]])[:, None] + octave
    encoder *= np.ldexp(np.float32(1), -np.maximum(octaves - 6, 0)).reshape(-1, 1)

    # Random weights would predict positions unrelated to the query and score about zero.
    # Channels 0-3 are reserved to carry the query's x and y to the output; the rest of the
    # network moves each predicted point a few pixels away from there.
    for name, value in tensors.items():
        if name.startswith("track_readout_attn/") and name.split("/")[-2].endswith("_out"):
            value[..., :4] = 0.0
    encoder[:, :4] = 0.0
    tensors["track_readout_attn/norm_encoder/scale"][:4] = 1.0
    head[:, :300] *= 1 / 192
    head_bias[:300] = 0.5 + head_bias[:300] / 192
    for axis in (0, 1):
        columns = slice(150 * axis, 150 * (axis + 1))
        for channel, sign in ((2 * axis, 1.0), (2 * axis + 1, -1.0)):
            # For v in [0, 1], 0.932 sin(sin v) - 0.916 sin(cos v) + 0.275 is close to v - 0.5.
            encoder[4096 * axis, channel] = sign * 0.0932
            encoder[4096 * axis + 2048, channel] = sign * -0.0916
            encoder_bias[channel] = sign * 0.0275
            head[channel, columns] = sign * 0.58
    return tensors


def write_checkpoints(folder):
    """Write both files, 490 MB in all, and return the settings that name them."""
    tracker, autoencoder = folder / "tracker.npy", folder / "autoencoder.npz"
    np.save(tracker, {"params": tracker_params(), "state": {}}, allow_pickle=True)
    np.savez(autoencoder, **autoencoder_params())
    return {"tracker_checkpoint": tracker, "autoencoder_checkpoint": autoencoder}
