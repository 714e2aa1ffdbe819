"""Finding checkpoints: the user's own, and those in the hub's cache."""

import re

import pytest

from worldatlas_core import Unavailable
from worldatlas_trajan._backends.official import TrajanBackend
from worldatlas_trajan._backends.weights.files import TRACKER

hub = pytest.importorskip("huggingface_hub")

NAMES = ["bootstapir_checkpoint_v2.npy", "track_autoencoder_ckpt.npz"]


@pytest.fixture
def fetched(empty_hub_cache, monkeypatch):
    """What was asked of a stand-in for the hub's downloader, which fills the hub's cache."""
    asked = []

    def download(repository, name, *, revision):
        asked.append((repository, name))
        folder = empty_hub_cache / f"models--{repository.replace('/', '--')}"
        assert re.fullmatch("[0-9a-f]{40}", revision), "a branch can move"
        return str(touch(folder / "snapshots" / revision / name))

    monkeypatch.setattr(hub, "hf_hub_download", download)
    return asked


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def test_the_published_files_are_fetched_once_and_only_when_allowed(fetched):
    with pytest.raises(Unavailable, match=rf"{NAMES[0]}.*{NAMES[1]}.*worldatlas weights"):
        TrajanBackend().checkpoints(download=False)
    assert not fetched
    found = TrajanBackend().checkpoints(download=True)
    assert all(file.from_source for file in found)
    assert TrajanBackend().checkpoints(download=False) == found
    assert TrajanBackend().checkpoints(download=True) == found
    assert fetched == [("google/tapnet", name) for name in NAMES]


def test_a_given_file_is_never_replaced_by_a_download(fetched, tmp_path):
    with pytest.raises(Unavailable, match=r"no file own\.npy.*trajan\.tracker_checkpoint"):
        TRACKER.find(tmp_path / "own.npy", download=True)
    assert not TRACKER.find(touch(tmp_path / "own.npy"), download=True).from_source
    assert not fetched
