"""Both appearance backends, as settings."""

import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def dinov2():
    """The real weights, fetched as a user would. Tests themselves are kept off the hub."""
    command = ["weights", "--metrics", "revisit", "--set", "revisit.backend=dinov2"]
    done = subprocess.run(
        [sys.executable, "-m", "worldatlas_core", *command], capture_output=True, text=True
    )
    if done.returncode and os.environ.get("HF_HUB_OFFLINE"):
        pytest.skip("HF_HUB_OFFLINE is set, and facebook/dinov2-small has not been fetched")
    assert done.returncode == 0, done.stdout + done.stderr
    return {"revisit.backend": "dinov2"}


@pytest.fixture(scope="session", params=["pixels", "dinov2"])
def backend(request):
    return request.getfixturevalue("dinov2") if request.param == "dinov2" else {}
