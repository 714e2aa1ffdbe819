import pytest
from trajan_stand_ins import write_checkpoints


@pytest.fixture(scope="session")
def stand_in_checkpoints(tmp_path_factory):
    """Settings that name stand-in weights. The files are large, so they are not left behind."""
    settings = write_checkpoints(tmp_path_factory.mktemp("trajan"))
    yield settings
    for path in settings.values():
        path.unlink()


@pytest.fixture
def empty_hub_cache(tmp_path, monkeypatch):
    """Hide the user's own copies of the published weights.

    huggingface_hub reads its variables once, on import, so setting them is not enough.
    """
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"
