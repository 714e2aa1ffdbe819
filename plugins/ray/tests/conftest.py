import os
import tempfile
from pathlib import Path

import pytest

from worldatlas_core.testing import render_clip, write_video


@pytest.fixture(scope="module", autouse=True)
def no_other_cluster():
    """Hide the user's cluster and token from Ray, and let actors import the scripted worker."""
    # The folder is short because Ray puts Unix sockets in it.
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith("RAY_")]:
            patch.delenv(name)
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("HOME", folder)
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("support")), prepend=os.pathsep)
        # Should the dashboard's process ever start, this keeps it from the metadata addresses.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        yield


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for kind in ("clean", "corrupted", "frozen"):
        write_video(folder / f"{kind}.mp4", render_clip(kind, frames=6, width=128, height=96))
    return folder
