"""Which device is reported, and that JAX's settings stay the caller's own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from worldatlas_core import Unavailable
from worldatlas_trajan._backends.devices import choose_device
from worldatlas_trajan._backends.official import TapnetBackend, TrajanBackend

jax = pytest.importorskip("jax")

from worldatlas_trajan._backends.jax_settings import (  # noqa: E402
    benchmark_random_numbers,
    running_on,
)
from worldatlas_trajan._backends.networks.layers import einsum  # noqa: E402


@pytest.fixture
def two_cards(monkeypatch):
    def devices(backend):
        platform = "cpu" if backend == "cpu" else "gpu"
        return [SimpleNamespace(platform=platform, local_hardware_id=number) for number in (0, 1)]

    monkeypatch.setattr(jax, "local_devices", devices)


@pytest.mark.parametrize(
    ("wanted", "reported"),
    [
        ("auto", "cuda"),
        ("cuda", "cuda"),
        ("cuda:0", "cuda:0"),
        ("cuda:1", "cuda:1"),
        ("cpu", "cpu"),
    ],
)
def test_a_card_has_a_number_only_if_the_user_chose_it(two_cards, wanted, reported):
    assert TrajanBackend(device=wanted).check().device == reported


def test_a_missing_card_is_named_with_both_installs(two_cards):
    with pytest.raises(Unavailable, match=r"cuda:2.*cuda13.*cuda12"):
        TrajanBackend(device="cuda:2").check()


def test_a_number_is_cudas_own_when_a_rank_sees_only_its_card(monkeypatch):
    own = SimpleNamespace(platform="gpu", local_hardware_id=3)
    monkeypatch.setattr(jax, "local_devices", lambda backend: [own])
    assert choose_device("cuda:3") is own
    with pytest.raises(Unavailable, match="it has cuda:3"):
        choose_device("cuda:0")


@pytest.mark.parametrize(
    ("backend", "device", "used"),
    [
        (TrajanBackend(precision="tensorfloat32"), "cpu", "float32"),
        (TrajanBackend(precision="bfloat16"), "cuda", "bfloat16"),
        (TapnetBackend(precision="bfloat16"), "cuda", "tensorfloat32"),
        (TapnetBackend(precision="float32"), "cuda", "float32"),
        (TrajanBackend(), "tpu", "float32"),
    ],
)
def test_the_recorded_precision_is_the_one_that_runs(backend, device, used):
    assert backend.on(device).precision == used


A_JOB_ON_THE_SECOND_DEVICE = """
import sys, weakref
import worldatlas_core as wa
from worldatlas_core._engine.settings import Config
from worldatlas_core._engine.stages.models import Models
from worldatlas_trajan._backends import devices, official

keys = dict(zip(["tracker_checkpoint", "autoencoder_checkpoint"], sys.argv[1:]))
plans, _ = Config("official", overrides={"trajan": keys}).plans("trajan")
plan = plans["trajan"].evidence[0].set_up()
assert plan.readiness.device == "cpu" and "jax" not in sys.modules

official.choose_device = lambda wanted: devices.choose_device("cpu:1")
models = Models()
client = weakref.ref(models.get(plan, []).model()._device.client)
import jax
assert {device.id for array in jax.live_arrays() for device in array.devices()} == {1}
models.close()
wa.free_models()
assert not jax.live_arrays() and client() is None

mine = jax.device_put(2.0, devices.choose_device("cpu"))
devices.free_jax_memory()
assert mine.device in jax.devices()
"""


def test_jax_starts_only_to_load_and_is_shut_down_when_freed(stand_in_checkpoints):
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
    command = [sys.executable, "-c", A_JOB_ON_THE_SECOND_DEVICE, *stand_in_checkpoints.values()]
    subprocess.run(command, env=environment, check=True)


@pytest.mark.parametrize(("precision", "used"), [("float32", "HIGHEST"), ("tensorfloat32", "HIGH")])
def test_products_follow_the_setting_and_not_the_callers_precision(precision, used):
    square = jax.numpy.eye(2)
    with jax.default_matmul_precision("bfloat16"), running_on(jax.devices()[0], precision):
        program = jax.jit(lambda a: einsum("ij,jk->ik", a, a)).lower(square).as_text()
    assert f"[{used}, {used}]" in program


def test_neither_the_caller_nor_another_thread_sees_our_settings():
    def settings():
        return jax.config.jax_default_matmul_precision, jax.config.jax_threefry_partitionable

    before = settings()
    with running_on(jax.devices()[0], "float32"), benchmark_random_numbers():
        assert settings() == ("highest", False)
        with ThreadPoolExecutor(1) as other_thread:
            assert other_thread.submit(settings).result() == before
    assert settings() == before
