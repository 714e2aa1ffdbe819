import pytest
from trajan_stand_ins import write_checkpoints


@pytest.fixture(scope="session")
def stand_in_checkpoints(tmp_path_factory):
    """Settings that name stand-in weights. The files are large, so they are not left behind."""
    settings = write_checkpoints(tmp_path_factory.mktemp("trajan"))
    yield settings
    for path in settings.values():
        path.unlink()
