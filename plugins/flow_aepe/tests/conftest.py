import pytest
from flow_cases import CONFORMANCE, SALT
from seeded_weights import seeded_tensors


@pytest.fixture(scope="session")
def stand_in_tensors():
    return seeded_tensors(CONFORMANCE / "sea_raft.layout.json", SALT)


@pytest.fixture(scope="session")
def stand_in_checkpoint(stand_in_tensors, tmp_path_factory):
    """Seeded weights in the layout of the published file."""
    pytest.importorskip("torch")
    from safetensors.numpy import save_file

    path = tmp_path_factory.mktemp("weights") / "model.safetensors"
    save_file(stand_in_tensors, path)
    return path
