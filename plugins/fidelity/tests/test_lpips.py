"""LPIPS on AlexNet, and how the weights that are not on the hub are fetched."""

import hashlib
import io
import subprocess
import urllib.request

import pytest
import torch
from fidelity_clips import pan, reference_pair
from lpips_stand_ins import write_seeded_alexnet

import worldatlas_core as wa
from worldatlas_fidelity._backends.lpips import downloads

AUTHORS = [0.012488801, 0.029753501, 0.000027797]
"""lpips 0.1.4 with torchvision's AlexNet, on the seeded weights and `reference_pair`."""


@pytest.fixture(scope="module")
def alex(tmp_path_factory):
    files = write_seeded_alexnet(tmp_path_factory.mktemp("alex"))
    return {"net": "alex", "precision": "float32", **files}


def scored(clip, truth, table):
    sample = wa.Sample("a", frames=clip, fields={"gt_video": truth})
    run = wa.score(sample, metrics="lpips", settings={"lpips": table})
    return run, run.rows[0].metrics["lpips"]


@pytest.mark.parametrize("default", [torch.bfloat16, torch.float32])
def test_alexnet_equals_the_authors_whatever_torchs_default_type(alex, default):
    torch.set_default_dtype(default)
    try:
        run, result = scored(*reference_pair(), alex)
    finally:
        torch.set_default_dtype(torch.float32)
    assert result.details["per_frame"] == pytest.approx(AUTHORS, abs=1e-6)
    assert result.backend == "alex"
    assert wa.leaderboard(run).titles == {"lpips": "Perceptual distance"}  # Seeded weights.


def test_the_least_size_is_alexnets(alex):
    small, enough = (scored(pan([0, 1], n, 40), pan([1, 2], n, 40), alex)[1] for n in (30, 31))
    assert "at least 31 px" in small.error
    assert enough.raw > 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _: {"net": "vgg"}, "alexnet.pth does not hold the weights of VGG."),
        (lambda one: {"linear_checkpoint": one["checkpoint"]}, "alexnet.pth is not lpips/weights"),
    ],
)
def test_other_weights_are_refused_by_name(alex, change, cause):
    assert scored(*reference_pair(), alex | change(alex))[1].error.startswith(cause)


def test_a_file_that_is_not_the_published_one_runs_no_code(alex, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save(Trap(), tmp_path / "trap.pth")
    _, result = scored(*reference_pair(), alex | {"linear_checkpoint": tmp_path / "trap.pth"})
    assert result.error.startswith("trap.pth is not")
    assert not (tmp_path / "ran").exists()


def test_nothing_is_fetched_offline(tmp_path, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    monkeypatch.delattr(urllib.request, "urlopen")
    with pytest.raises(wa.Unavailable, match=r"HF_HUB_OFFLINE is set.*linear_checkpoint=FILE"):
        downloads.find_linear_weights("vgg", download=True)
    with pytest.raises(wa.Unavailable, match=r"HF_HUB_OFFLINE is set.*lpips\.net=alex"):
        downloads.find_alexnet(tmp_path, download=True)


def test_pip_is_not_waited_for_without_end(monkeypatch, private_cache):
    def hanging(command, *, timeout, **_):
        raise subprocess.TimeoutExpired(command, timeout)

    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(subprocess, "run", hanging)
    with pytest.raises(wa.Unavailable, match="pip had not finished after 60 s") as caught:
        downloads.find_linear_weights("alex", download=True)
    assert str(private_cache) not in str(caught.value)


def test_alexnet_is_kept_only_if_it_is_the_published_file(tmp_path, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(urllib.request, "urlopen", lambda url, timeout: io.BytesIO(b"weights"))
    with pytest.raises(wa.Unavailable, match="not the published alexnet-owt"):
        downloads.find_alexnet(tmp_path, download=True)
    assert not any((tmp_path / "checkpoints").iterdir())
    monkeypatch.setattr(downloads, "ALEXNET_SHA256", hashlib.sha256(b"weights").hexdigest())
    downloads.find_alexnet(tmp_path, download=True)
    assert downloads.find_alexnet(tmp_path, download=False).read_bytes() == b"weights"
