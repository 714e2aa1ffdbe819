"""What keeps a job's own Ray on this machine. Nothing here starts Ray or opens a socket."""

import pkgutil
from pathlib import Path
from unittest.mock import Mock

import pytest
import ray
from ray._private import services
from ray._private.accelerators import tpu
from ray._private.node import Node
from ray_workers import job_of

import worldatlas_ray
from worldatlas_core import UsageError
from worldatlas_ray import _private_names
from worldatlas_ray._connection import local_ray
from worldatlas_ray._executor import RayExecutor


@pytest.mark.parametrize("name", _private_names.NAMES)
def test_ray_is_not_started_if_a_name_is_gone(name, monkeypatch):
    owner, _, attribute = name.rpartition(".")
    monkeypatch.delattr(pkgutil.resolve_name(owner), attribute)
    monkeypatch.setattr(ray, "init", init := Mock())
    with pytest.raises(UsageError, match=attribute):
        list(RayExecutor(ray_address="local").run(job_of(["rest"])))
    init.assert_not_called()


def test_while_ray_starts_nothing_asks_another_host(monkeypatch):
    monkeypatch.setattr(tpu, "requests", web := Mock())
    monkeypatch.setattr(services, "node_ip_address_from_perspective", route := Mock())
    dashboard, seen = Node.start_api_server, {}

    def init(**options):
        seen.update(options, address_here=services.get_node_ip_address())
        seen["tpu"] = tpu.TPUAcceleratorManager.get_current_node_tpu_pod_type()
        seen["starts_dashboard"] = Node.start_api_server is dashboard

    monkeypatch.setattr(ray, "init", init)
    with local_ray(1):
        pass
    assert (web.mock_calls, route.mock_calls) == ([], [])
    assert seen["address_here"] in ("127.0.0.1", "::1")
    assert (seen["tpu"], seen["starts_dashboard"], seen["resources"]) == (None, False, {"TPU": 0})


def test_private_names_stand_in_one_module():
    modules = Path(worldatlas_ray.__file__).parent.glob("*.py")
    assert [m.name for m in modules if "ray._" in m.read_text()] == ["_private_names.py"]
