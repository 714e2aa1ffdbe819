"""FVD on a stand-in for the I3D, against the formulas of StyleGAN-V."""

import hashlib
import io

import numpy as np
import pytest
import scipy.linalg
import torch
from tiny_networks import save_i3d

import worldatlas_core as wa
from worldatlas_distribution import Frechet
from worldatlas_distribution._backends import i3d


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / i3d.FILE
    return path, save_i3d(path)


def clips(count, seed, top=256, frames=18):
    return list(np.random.default_rng(seed).integers(0, top, (count, frames, 18, 24, 3), np.uint8))


def score(videos, path=None, **settings):
    settings |= {"run.cache": False} | ({"fvd.checkpoint": path} if path else {})
    return wa.score(videos, metrics="fvd", reference=clips(7, 1), settings=settings)


def by_matrix_root(first, second):
    one, other = (np.cov(points.T, bias=True) for points in (first, second))
    shift = np.square(first.mean(axis=0) - second.mean(axis=0)).sum()
    return shift + np.trace(one + other - 2 * scipy.linalg.sqrtm(one @ other)).real


@pytest.mark.parametrize("counts", [(60, 90), (8, 90), (5, 7)])
def test_the_distance_is_the_usual_one(counts):
    source = np.random.default_rng(0)
    first, second = (source.normal(size=(n, 20)) @ source.normal(size=(20, 20)) for n in counts)
    assert Frechet().between(first, second) == pytest.approx(by_matrix_root(first, second), 1e-6)
    assert Frechet().between(first, first) == pytest.approx(0, abs=1e-9)


def test_the_whole_way_from_frames(stand_in):
    path, network = stand_in

    def logits(videos):
        batch = torch.from_numpy(np.stack(videos)[:, :16]).permute(0, 4, 1, 2, 3)
        return network(batch, True, True, True).detach().double().numpy()

    videos = clips(6, 0, top=200)
    run = score([*videos, clips(1, 2, frames=15)[0]], path)
    expected = by_matrix_root(logits(videos), logits(clips(7, 1)))
    assert run.scalars()["fvd"] == pytest.approx(expected, 1e-6)
    assert run.rows[-1].metrics["fvd"].error == "the video has 15 frames, and fvd needs 16"
    assert (run.scalars()["fvd.videos"], run.scalars()["fvd.failed"]) == (6, 1)


def test_other_weights_are_not_headed_fvd(stand_in, monkeypatch):
    path = stand_in[0]
    board = wa.leaderboard(score(clips(2, 0), path))
    assert "FVD" not in board.to_latex() + board.to_markdown(wide=True)
    assert board.cells[0].warning_counts == {"other_weights": 2}
    monkeypatch.setattr(i3d, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    assert wa.leaderboard(score(clips(2, 0), path)).titles == {"fvd": "FVD"}


def test_a_file_that_is_not_the_network(tmp_path):
    (tmp_path / "page.pt").write_text("<html>")
    for name, cause in {"page.pt": "is not StyleGAN-V's", "gone.pt": "There is no file"}.items():
        assert cause in score(clips(2, 0), tmp_path / name).rows[0].metrics["fvd"].error


def test_only_the_published_file_is_kept(stand_in, monkeypatch, private_cache):
    from huggingface_hub import constants

    content, asked = stand_in[0].read_bytes(), []
    monkeypatch.setattr(
        i3d.urllib.request, "urlopen", lambda url, timeout: asked.append(url) or io.BytesIO(content)
    )
    assert "fvd.checkpoint=FILE" in score(clips(2, 0)).rows[0].metrics["fvd"].error
    assert not asked  # Offline.
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert "not the published" in score(clips(2, 0)).rows[0].metrics["fvd"].error
    assert not any(private_cache.rglob("*.pt"))
    monkeypatch.setattr(i3d, "SHA256", hashlib.sha256(content).hexdigest())
    assert score(clips(2, 0)).scalars()["fvd"] == score(clips(2, 0)).scalars()["fvd"] > 0
    assert asked == [i3d.URL] * 2
