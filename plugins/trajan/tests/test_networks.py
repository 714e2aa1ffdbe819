"""Every stage of the `trajan` backend beside tapnet's stored outputs, on a GPU if there is one."""

import math
import re

import attrs
import numpy as np
import pytest
from trajan_clips import CASES, conformance_clip
from trajan_stand_ins import DATA

pytest.importorskip("jax")

import jax

from worldatlas_trajan._backends.networks.autoencoder import dither
from worldatlas_trajan._backends.networks.tracker import estimates
from worldatlas_trajan._backends.official import TapnetBackend, TrajanBackend
from worldatlas_trajan._preprocessors import SquareEpisode
from worldatlas_trajan._protocol import Episode, Tracks, hold_out

TRACKER = np.load(DATA / "tracker.npz")
POINTS = TRACKER["edge_query_points"][:8] * np.float32([0, 1, 1])


def quiet(fraction):
    pass


@pytest.fixture(scope="module")
def backend(stand_in_checkpoints):
    return TrajanBackend(**stand_in_checkpoints, precision="float32")


@pytest.fixture(scope="module")
def networks(backend):
    return backend.model()


@pytest.fixture(scope="module")
def video():
    return np.stack(list(SquareEpisode().process(iter(conformance_clip()))))


@pytest.fixture(scope="module")
def grids(networks, video):
    return networks.features(video, quiet)


@pytest.fixture(params=["clip", "long"])
def episode(request):
    """The autoencoder's stored inputs and outputs, without their batch axis."""
    return {k: v[0] for k, v in np.load(DATA / f"autoencoder_{request.param}.npz").items()}


def assert_conforms(stage, key, found, expected):
    """The first axis is that of the points, of which a share may be allowed to miss."""
    tolerance = CASES["tolerances"][stage][key]
    assert found.shape == expected.shape
    gaps = np.abs(np.asarray(found) - expected).reshape(len(expected), -1).max(axis=1)
    misses = np.count_nonzero(~(gaps <= tolerance["atol"]))
    assert misses <= math.ceil(tolerance.get("outliers", 0) * len(gaps)), (key, gaps.max())


def assert_tracks_conform(prefix, found):
    parts = {"tracks": found[..., :2], "occlusion": found[..., 2], "expected_dist": found[..., 3]}
    for key, values in parts.items():
        assert_conforms("tracker", prefix + key, values, TRACKER[prefix + key])


def test_features(grids):
    expected = np.load(DATA / "features.npz")
    for key, grid, cells in (
        ("lowres", grids.coarse, [0, 1, 13, 22, 31]),
        ("hires", grids.fine, [0, 3, 27, 45, 63]),
    ):
        found = np.asarray(grid)[np.ix_([0, 7], cells, cells)]
        assert_conforms("features", key, found, expected[key])


def test_each_pass_of_the_tracker(networks, grids):
    with networks._scope():
        *stages, last = estimates(networks._tracker, grids, TRACKER["query_points"])
    assert_tracks_conform("stage_", np.stack(stages, axis=1))
    assert_tracks_conform("", last)


def test_points_at_the_border_in_batches_that_do_not_divide_them(networks, grids, monkeypatch):
    monkeypatch.setattr(networks._point_batches, "capacity", 7 * 8)
    assert_tracks_conform("edge_", networks.follow(grids, TRACKER["edge_query_points"], quiet))


def test_encoder(networks, episode):
    support = Tracks(episode["support_tracks"], episode["support_tracks_visible"][..., 0] > 0)
    tokens = networks.track_tokens(support, quiet)
    assert_conforms("encoder", "track_tokens", tokens, episode["track_tokens"])
    assert_conforms("encoder", "latents", networks.latents(tokens), episode["latents"])


def test_decoder_whatever_the_users_random_number_settings(networks, episode):
    length = int(episode["boundary_frame"])
    with jax.threefry_partitionable(True), jax.default_prng_impl("rbg"):
        found = networks.decode(episode["latents"], episode["query_points"], length, quiet)
    parts = np.split(found, [2, 3], axis=-1)
    for key, values in zip(["tracks", "visible_logits", "certain_logits"], parts, strict=True):
        assert_conforms("decoder", key, values, episode[key][:, :length])


@pytest.mark.parametrize("partitionable", [True, False])
def test_the_dither_is_the_table_of_the_benchmarks_jax(partitionable):
    with jax.threefry_partitionable(partitionable), jax.default_prng_impl("rbg"):
        table = np.asarray(dither((128, 64)))
    assert table[0, :4].tolist() == CASES["dither_first_uniforms"]


def test_tapnet_draws_the_same_dither(stand_in_checkpoints, monkeypatch):
    pytest.importorskip("tapnet.models.tapir_model")
    uniform, drawn = jax.random.uniform, []

    def watched(key, shape, *arguments, **keywords):
        table = uniform(key, shape, *arguments, **keywords)
        jax.debug.callback(drawn.append, table)
        return table

    expected = dither((128, 64))
    monkeypatch.setattr(jax.random, "uniform", watched)
    support = Tracks(np.zeros((1, 150, 2), np.float32), np.ones((1, 150), bool))
    episode = Episode(support=support, queries=np.zeros((1, 3), np.float32), frame_count=2)
    with jax.threefry_partitionable(True):
        TapnetBackend(**stand_in_checkpoints).model().reconstruct(episode, quiet)
    np.testing.assert_array_equal(drawn[-1][0], expected)


def few_points(networks):
    """A batch is padded to its full size, which for two frames would be 512 points."""
    networks._point_batches.capacity = 3 * len(POINTS)
    return networks


@pytest.fixture(scope="module")
def two_frames(networks, video):
    """In float32: the tracks of a few points, an episode of them, and its reconstruction."""
    tracks = few_points(networks).track(video[:2], POINTS, quiet)
    episode, _ = hold_out(np.random.default_rng(0), tracks, 4)
    return tracks, episode, networks.reconstruct(episode, quiet)


def test_a_new_clip_length_compiles_neither_the_features_nor_the_autoencoder(
    networks, video, two_frames, caplog, monkeypatch
):
    monkeypatch.setattr(f"{estimates.__module__}._PASSES", 1)  # The others repeat its programs.
    with jax.log_compiles():
        tracks = networks.track(video[:3], POINTS, quiet)
        networks.reconstruct(hold_out(np.random.default_rng(0), tracks, 4)[0], quiet)
    compiled = set(re.findall(r"Compiling jit\((\w+)\)", caplog.text))
    on_cpu = networks._device.platform == "cpu"
    block = ["_begin_block", "_finish_block"] if on_cpu else ["_mixer_block"]
    assert compiled - {"concatenate"} == {"first_estimate", "_mixer_input", *block, "_update"}


def test_bfloat16_stays_near_and_is_recorded(backend, video, two_frames):
    reduced = attrs.evolve(backend, precision="bfloat16")
    assert reduced.provenance()["precision"] == "bfloat16"
    tracks, episode, reconstruction = two_frames
    rough = few_points(reduced.model()).track(video[:2], POINTS, quiet)
    assert 0 < np.median(np.abs(rough.positions - tracks.positions)) < 0.1
    rough = reduced.model().reconstruct(episode, quiet)
    assert 0 < np.abs(rough.positions - reconstruction.positions).max() * 256 < 0.25
