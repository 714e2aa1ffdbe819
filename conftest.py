"""Fixtures for the tests of the core and of every plugin."""

import os
import sys
from pathlib import Path

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:  # Idle threads that spin would slow the other workers.
    os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """Give each test an empty cache of its own, and keep it off the model hub."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WORLDATLAS_CACHE_DIR", str(folder))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    if constants := sys.modules.get("huggingface_hub.constants"):  # It reads that only on import.
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return folder


@pytest.fixture(scope="session")
def footage():
    """Third-party clips and pose files, which are not part of the repository."""
    folder = Path(__file__).resolve().parent.parent / "shared" / "footage"
    if not folder.is_dir():
        pytest.skip("the third-party footage is not beside this checkout")
    return folder
