"""Finding the weights, and refusing any but the right ones."""

import hashlib
import shutil
import sys

import attrs
import pytest

from worldatlas_core import Unavailable
from worldatlas_flow_aepe._backends.sea_raft import backend as module
from worldatlas_flow_aepe._backends.sea_raft.backend import PUBLISHED, SeaRaft

torch = pytest.importorskip("torch")

from safetensors.torch import save_file  # noqa: E402

from worldatlas_flow_aepe._backends.sea_raft.weights import same_tensors  # noqa: E402

BIAS = "fnet.conv1.bias"


@pytest.fixture
def state(stand_in_tensors):
    return {name: torch.from_numpy(values) for name, values in stand_in_tensors.items()}


@pytest.fixture
def first_layers(state):
    """A small part of the state, which is enough for all but a whole network."""
    return {name: x for name, x in state.items() if ".conv1." in name[:11] or "2.0.bn3" in name}


def loaded(content, path):
    torch.save(content, path)
    backend = SeaRaft(checkpoint=path)
    backend.load()
    return backend


def test_a_pth_file_with_a_prefix_and_either_name_of_the_shared_norms(
    state, stand_in_checkpoint, tmp_path
):
    state |= {name.replace(".bn3.", ".downsample.1."): tensor for name, tensor in state.items()}
    del state["cnet.layer2.0.bn3.weight"], state["fnet.layer3.0.downsample.1.bias"]
    torch.save({f"module.{name}": x for name, x in state.items()}, tmp_path / "M.PTH")
    assert same_tensors(tmp_path / "M.PTH", stand_in_checkpoint)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({BIAS: None}, f"lacks `{BIAS}`"),
        ({BIAS: torch.zeros(1)}, r"has the shape \(1,\), not \(64,\)"),
        ({BIAS: torch.full([64], torch.nan)}, "not finite"),
        ({"cnet.layer2.0.downsample.1.bias": torch.ones(128)}, "two different values"),
        ({"fnet.layer3.6.conv1.bias": torch.ones(256)}, "another model.*fnet.layer3.6"),
        ({"step": 1000}, "not a bare dictionary of tensors"),
    ],
)
def test_wrong_tensors_are_refused(state, first_layers, tmp_path, changes, cause):
    state = state if "another model" in cause else first_layers
    content = {name: value for name, value in (state | changes).items() if value is not None}
    with pytest.raises(Unavailable, match=f"^wrong.pth is not a checkpoint.*{cause}"):
        loaded(content, tmp_path / "wrong.pth")


def test_pickled_code_is_not_run(tmp_path):
    marker = tmp_path / "ran"

    class Code:
        def __reduce__(self):
            return open, (str(marker), "w")

    with pytest.raises(Unavailable, match="pickled code, which is never run"):
        loaded({BIAS: Code()}, tmp_path / "code.pth")
    assert not marker.exists()


@pytest.mark.parametrize("name", ["model.safetensors", "model.pth"])
@pytest.mark.parametrize("content", [b"", b"<html>Quota exceeded</html>", b"PK\x03\x04\x00"])
def test_damaged_files_are_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(
        Unavailable, match=f"^{name} is not a checkpoint[^/]*https://huggingface.co"
    ):
        SeaRaft(checkpoint=tmp_path / name).load()


def test_other_weights_are_not_the_published_ones(stand_in_checkpoint):
    (found,) = SeaRaft(checkpoint=stand_in_checkpoint).checkpoints(download=True)
    assert (found.from_source, list(found.published_sha256)) == (False, PUBLISHED.sha256)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Unavailable, match=r"checkpoint gone\.pth is not a file"):
        SeaRaft(checkpoint=tmp_path / "gone.pth").checkpoints(download=True)


@pytest.fixture
def hub(monkeypatch, tmp_path, first_layers):
    """A hub that publishes some stand-in weights. Gives the list of what was fetched."""
    save_file(first_layers, published := tmp_path / "published")
    digest = hashlib.sha256(published.read_bytes()).hexdigest()
    monkeypatch.setattr(module, "PUBLISHED", attrs.evolve(PUBLISHED, sha256=[digest]))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    fetched = []

    def fetch(repository, name, revision):
        fetched.append((repository, revision))
        return str(into_hub_cache(published, tmp_path / "hub", revision))

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    return fetched


def into_hub_cache(file, cache, revision):
    folder = cache / f"models--{PUBLISHED.repository.replace('/', '--')}" / "snapshots" / revision
    folder.mkdir(parents=True)
    return shutil.copy(file, folder / PUBLISHED.name)


def test_the_pinned_revision_is_fetched_once_and_only_when_allowed(hub):
    with pytest.raises(Unavailable, match=r"safetensors has not been fetched.*worldatlas weights"):
        SeaRaft().checkpoints(download=False)
    (first,), (second,) = (SeaRaft().checkpoints(download=True) for _ in range(2))
    assert hub == [(PUBLISHED.repository, "eb97ef34ba5d856c3fa2cdcd073150c057ac8b69")]
    assert first == second
    assert first.from_source


def test_a_damaged_download_is_refused(hub):
    path = SeaRaft().checkpoints(download=True)[0].path
    path.write_bytes(b"cut short")
    with pytest.raises(Unavailable, match="is not the published file"):
        SeaRaft().checkpoints(download=True)


def test_a_pth_counts_as_published_if_its_tensors_are(hub, first_layers, tmp_path):
    twins = {name.replace(".bn3.", ".downsample.1."): x for name, x in first_layers.items()}
    state = first_layers | twins
    torch.save(state, tmp_path / "copy.pth")
    torch.save(state | {BIAS: state[BIAS] + 1e-4}, tmp_path / "tuned.pth")
    copy, tuned = (SeaRaft(checkpoint=tmp_path / name) for name in ("copy.pth", "tuned.pth"))
    assert not copy.checkpoints(download=False)[0].from_source
    assert copy.checkpoints(download=True)[0].from_source
    assert not tuned.checkpoints(download=True)[0].from_source


def test_a_failed_download_gives_its_cause_and_the_address(monkeypatch):
    def fetch(*args, **kwargs):
        raise OSError("No space left on device")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    with pytest.raises(Unavailable, match=f"No space left.*co/{PUBLISHED.repository}"):
        SeaRaft().checkpoints(download=True)


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(Unavailable, match=r'needs torch.*pip install .*"torch>='):
        SeaRaft().check()
