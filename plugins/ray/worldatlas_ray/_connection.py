"""Joins a Ray cluster, or starts a Ray that talks to this machine alone."""

import contextlib
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import ray

from worldatlas_core import UsageError

from . import _private_names
from ._sizing import Resources

log = logging.getLogger("worldatlas")

_CONNECT_SECONDS = 10.0
_CLIENT_PORT = 10001


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Hold a connection. One that the caller made with `ray.init` is used, and left open."""
    with contextlib.ExitStack() as stack:
        # Ray prints news of the cluster, such as a worker's death, where results belong.
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        if ray.is_initialized():
            if address:
                raise UsageError(
                    "This process is connected to Ray already. Leave `run.ray_address` out, or "
                    "call `ray.shutdown()` first."
                )
        else:
            _private_names.require_all()
            cluster = _find_cluster(address)
            stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
            if threading.current_thread() is threading.main_thread():  # Ray sets its own handler.
                stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
            stack.enter_context(_joined(cluster) if cluster else local_ray(_core_count()))
        yield


def live_nodes() -> list[Resources]:
    found = (node["Resources"] for node in ray.nodes() if node["Alive"])  # type: ignore[no-untyped-call]
    return [Resources(*(node.get(key, 0) for key in ("CPU", "GPU", "memory"))) for node in found]


def _find_cluster(address: str | None) -> str | None:
    """The setting, else `RAY_ADDRESS`, else what `ray start` left here. None means no cluster."""
    found = address or os.environ.get("RAY_ADDRESS")
    if not found or found == "auto":
        try:
            found = _private_names.running_cluster(found or None)
        except ConnectionError:
            found = "auto"
    if found == "auto":
        raise UsageError("No Ray cluster runs on this machine. Set `run.ray_address` to HOST:PORT.")
    return None if found == "local" else found


@contextlib.contextmanager
def _joined(address: str) -> Iterator[None]:
    _knock(address)
    with _private_names.one_attempt():
        _init(f"Cannot join the Ray cluster at {address}", address=address)
    try:
        yield
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Fail at once if nothing listens there."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        port = parts.port or (_CLIENT_PORT if parts.scheme == "ray" else None)
        if not (parts.hostname and port and parts.scheme in ("", "ray")):
            raise ValueError
        socket.create_connection((parts.hostname, port), _CONNECT_SECONDS).close()
    except ValueError:
        raise UsageError(
            f"`{address}` is not a Ray address: HOST:PORT, ray://HOST:PORT, auto or local."
        ) from None
    except OSError as error:
        raise UsageError(
            f"Cannot reach the Ray cluster at {address}: {error.strerror or error}. Start it, or "
            "set `run.ray_address` to another, or to `local` for this machine alone."
        ) from None


@contextlib.contextmanager
def local_ray(cpus: int | None, gpus: int | None = None) -> Iterator[None]:
    """Run Ray on loopback. It counts the CPUs or GPUs that are left None."""
    log.info("Starting Ray on this machine alone. `run.ray_address` names a cluster.")
    with _private_names.on_this_machine():
        # Without a TPU of their own, the workers have no cause to ask a metadata server either.
        options = {"num_cpus": cpus, "num_gpus": gpus, "resources": {"TPU": 0}}
        _init(
            "Cannot start Ray on this machine", address="local", include_dashboard=False, **options
        )
        try:
            yield
        finally:
            ray.shutdown()


def _init(failure: str, **options: Any) -> None:
    try:
        ray.init(log_to_driver=False, logging_level=logging.ERROR, **options)
    except Exception as error:
        ray.shutdown()
        cause = str(error.__cause__ or error).strip()
        cause = cause.splitlines()[-1] if "Traceback" in cause else cause
        raise UsageError(f"{failure}: {cause}") from None


def _core_count() -> int | None:
    """The cores that Slurm or `taskset` allow, if they restrict any: Ray overlooks that."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return None if allowed == os.cpu_count() else allowed
