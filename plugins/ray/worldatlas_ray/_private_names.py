"""Every private name of Ray that the plugin relies on. No other module may use one.

Ray's public options cannot keep it on this machine. If a name is gone, Ray is not started.
"""

import contextlib
import os
import pkgutil
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import ray

from worldatlas_core import UsageError

_CLUSTER_MODE = "ray._private.ray_constants.ENABLE_RAY_CLUSTER"
_CLUSTER_VARIABLE = "ray._private.ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR"
_DASHBOARD = "ray._private.node.Node.start_api_server"
_TPU_METADATA = "ray._private.accelerators.tpu._get_tpu_metadata"
_RETRIES = "ray._private.ray_constants.NUM_REDIS_GET_RETRIES"
_FIND_ADDRESS = "ray._private.services.get_ray_address_from_environment"
NAMES = (_CLUSTER_MODE, _CLUSTER_VARIABLE, _DASHBOARD, _TPU_METADATA, _RETRIES, _FIND_ADDRESS)


def require_all() -> None:
    for name in NAMES:
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            raise UsageError(
                f"Ray {ray.__version__} has no `{name}`, which worldatlas-ray needs to keep Ray "
                'from contacting other hosts. Run: pip install "ray<2.62"'
            ) from None


@contextlib.contextmanager
def on_this_machine() -> Iterator[None]:
    """While it lasts, a Ray that is started contacts no other host."""
    with (
        # Single-machine mode. Otherwise Ray takes even 127.0.0.1 to mean the address that routes
        # to a public name server. This process has read the variable, and its children will.
        patch.dict(os.environ, {pkgutil.resolve_name(_CLUSTER_VARIABLE): "0"}),
        patch(_CLUSTER_MODE, False),
        # With the dashboard and usage statistics both off, Ray still starts the dashboard's
        # process, only for it to ask the cloud providers' metadata addresses where it runs.
        patch(_DASHBOARD),
        # On a machine with a TPU, Ray would ask Google Cloud's metadata server for its type.
        patch(_TPU_METADATA, return_value=None),
    ):
        yield


def one_attempt() -> contextlib.AbstractContextManager[Any]:
    """Ray would try an address that answers, and is not Ray, for over ten minutes."""
    return patch(_RETRIES, 1)


def running_cluster(address: str | None) -> str | None:
    """What `ray start` left on this machine. For `auto` and no cluster, `ConnectionError`."""
    found: str | None = pkgutil.resolve_name(_FIND_ADDRESS)(address, None)
    return found
