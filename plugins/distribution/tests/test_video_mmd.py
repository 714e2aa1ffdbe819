"""`video_mmd` on a tiny V-JEPA 2 with random weights."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist, pdist
from tiny_networks import save_vjepa2

import worldatlas_core as wa
from worldatlas_distribution._backends.vjepa2 import Vjepa2, pooled


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_vjepa2(folder := tmp_path_factory.mktemp("tiny"))
    return folder


def clips(count, seed, frames=16):
    return np.random.default_rng(seed).integers(0, 256, (count, frames, 32, 48, 3), np.uint8)


def test_it_is_the_energy_distance_of_the_pooled_tokens(folder, caplog):
    from transformers import VJEPA2Model

    network = VJEPA2Model.from_pretrained(folder, crop_size=32)

    def features(videos):
        pixels = (videos[..., 8:40, :] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        tokens = network(torch.tensor(pixels).float().permute(0, 1, 4, 2, 3)).last_hidden_state
        return [pooled(one.reshape(8, 4, -1)) for one in tokens.detach().numpy()]

    videos, real = clips(5, 0) // 2, clips(6, 1)
    run = wa.score(
        {f"v{n}": clip for n, clip in enumerate([*videos, clips(1, 2, frames=15)[0]])},
        metrics="video_mmd",
        reference=list(real),
        settings={"video_mmd.checkpoint": folder, "video_mmd.size": 32, "video_mmd.device": "cpu"},
    )
    ours, theirs = features(videos), features(real)
    expected = 2 * cdist(ours, theirs).mean() - pdist(ours).mean() - pdist(theirs).mean()
    assert run.scalars()["video_mmd"] == pytest.approx(expected, 1e-4)
    assert "has 15 frames" in run.rows[-1].metrics["video_mmd"].error
    assert "on this machine's CPU, for 12 videos" in caplog.text


@pytest.mark.parametrize(
    ("count", "fps", "last"), [(16, 30, 15), (31, 10, 30), (200, 30, 119), (40, 2, 15)]
)
def test_frames_are_spread_over_the_first_seconds_and_never_repeated(count, fps, last):
    frames = (np.full((16, 16, 3), index, np.uint8) for index in range(count))
    taken = Vjepa2(size=16)._clip(frames, fps)[:, 0, 0, 0].tolist()
    assert (taken[0], taken[-1], len(set(taken))) == (0, last, 16)


def test_pooling_sees_order_where_the_mean_does_not():
    source = np.random.default_rng(0)
    steady = np.arange(8)[:, None, None] * source.normal(size=(4, 6))
    before, after = pooled(steady), pooled(steady[[3, 7, 0, 5, 1, 6, 2, 4]])
    assert after[:6] == pytest.approx(before[:6])
    assert (after[6:] > 10 * before[6:]).all()


def test_without_real_videos_no_weights_are_needed():
    assert not {"fvd", "video_mmd"} & wa.score(clips(1, 0, 2)[0]).info["settings"].keys()
    run = wa.score(clips(1, 0)[0], metrics="fvd,video_mmd")
    assert {one.eligibility_status for one in run.rows[0].metrics.values()} == {"not_applicable"}
    assert not run.info["unavailable"]
