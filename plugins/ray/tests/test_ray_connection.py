"""Finding a cluster, and doing without one."""

import socket
import subprocess
import sys

import pytest
from ray_workers import job_of, worldatlas

from worldatlas_core import UsageError, read_run, score
from worldatlas_ray._executor import RayExecutor


@pytest.fixture
def port():
    """A port of our own. It refuses connections until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def address_of(port):
    return "{}:{}".format(*port.getsockname())


def test_without_a_cluster_one_flag_starts_ray_here(clips, tmp_path):
    arguments = ["score", clips, "--metrics", "optical_flow_aepe", "--out", tmp_path / "ray"]
    done = worldatlas(*arguments, "--executor", "ray", "--workers", 1)
    assert done.returncode == 0, done.stderr
    assert "this machine alone" in done.stderr
    assert done.stdout.split()[0] == "Metric"
    assert done.stdout.splitlines()[-2].startswith("Results:")
    settings = {"run.cache": False}
    here = score(clips, metrics="optical_flow_aepe", settings=settings, out=tmp_path / "here")
    assert read_run(tmp_path / "ray").rows == here.rows


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_a_cluster_that_is_down_is_refused(port, scheme):
    executor = RayExecutor(ray_address=scheme + address_of(port))
    with pytest.raises(UsageError, match=f"Cannot reach the Ray cluster at {executor.ray_address}"):
        list(executor.run(job_of(["rest"])))


def test_the_variable_names_the_cluster(port, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", address_of(port))
    with pytest.raises(UsageError, match=f"Cannot reach the Ray cluster at {address_of(port)}"):
        list(RayExecutor().run(job_of(["rest"])))


def test_a_server_that_is_not_ray_is_refused(port, clips, tmp_path):
    port.listen()
    done = worldatlas(
        *("score", clips, "--out", tmp_path, "--metrics", "trajan", "--executor", "ray"),
        RAY_ADDRESS=address_of(port),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_AUTH_MODE="disabled",
        RAY_py_gcs_connect_timeout_s="1",
        RAY_gcs_rpc_server_connect_timeout_s="1",
    )
    assert done.returncode == 2, done.stderr
    assert f"Cannot join the Ray cluster at {address_of(port)}" in done.stderr
    assert "Traceback" not in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("address", ["head", "head:port", "http://head:8265", ":6379"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(UsageError, match="is not a Ray address"):
        list(RayExecutor(ray_address=address).run(job_of(["rest"])))


def test_an_empty_shard_needs_no_cluster():
    assert list(RayExecutor(ray_address="head").run(job_of([]))) == []


def test_loading_the_plugin_does_not_import_ray():
    code = "import sys, worldatlas_ray; sys.exit('ray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
