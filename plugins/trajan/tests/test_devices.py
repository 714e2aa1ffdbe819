"""Which device is reported, and that JAX's settings stay the caller's own."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from worldatlas_core import Context, Unavailable
from worldatlas_trajan._backends import devices, official
from worldatlas_trajan._backends.base import TrackBackend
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
    def found(backend):
        platform = "cpu" if backend == "cpu" else "gpu"
        return [SimpleNamespace(platform=platform, local_hardware_id=number) for number in (0, 1)]

    monkeypatch.setattr(jax, "local_devices", found)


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


@pytest.fixture
def opened(monkeypatch):
    """A JAX that has not started, on four cards. Gives the list of the cards that it holds."""
    cards = []

    def start(backend):
        visible = jax.config.values["jax_cuda_visible_devices"]
        cards[:] = cards or (range(4) if visible == "all" else map(int, visible.split(",")))
        return [SimpleNamespace(platform="gpu", local_hardware_id=card) for card in cards]

    monkeypatch.setattr(jax, "local_devices", start)
    monkeypatch.setattr("jax._src.xla_bridge.backends_are_initialized", lambda: bool(cards))
    monkeypatch.setattr("jax.extend.backend.clear_backends", cards.clear)
    monkeypatch.setattr(jax, "clear_caches", lambda: None)
    monkeypatch.setattr(jax, "live_arrays", list)
    monkeypatch.setattr("gc.collect", lambda: None)
    for name, value in {
        "_started_here": False,
        "_imported_here": False,
        "_only_card": None,
    }.items():
        monkeypatch.setattr(devices, name, value)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    return cards


def test_jax_opens_only_the_card_of_a_rank_that_trains_with_torch(opened, monkeypatch):
    cuda = SimpleNamespace(is_initialized=lambda: True, current_device=lambda: 2, empty_cache=list)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    assert (TrajanBackend().check().device, opened) == ("cuda", [2])
    assert choose_device("cuda:2").local_hardware_id == 2
    assert (TrajanBackend(device="cuda:1").check().device, opened) == ("cuda:1", [1])
    assert jax.config.values["jax_cuda_visible_devices"] == "all"


@pytest.mark.parametrize(("imported_here", "cards"), [(True, [3]), (False, [0, 1, 2, 3])])
def test_only_a_caller_who_imports_jax_keeps_every_card(opened, monkeypatch, imported_here, cards):
    monkeypatch.setattr(devices, "_imported_here", imported_here)
    assert (choose_device("cuda:3").local_hardware_id, opened) == (3, cards)


@pytest.fixture
def compile_on_a_card(monkeypatch, private_cache):
    """Measure with a stand-in that compiles a program. Returns the files that are kept."""
    monkeypatch.setattr(official, "choose_device", lambda _: SimpleNamespace(platform="gpu"))
    monkeypatch.setattr(TrackBackend, "measure", lambda _, n, __: jax.jit(lambda x: x + n)(1.0))
    before = jax.config.values[slow := "jax_persistent_cache_min_compile_time_secs"]
    jax.config.update(slow, 0)

    def run(number, cache_bytes):
        TrajanBackend().measure(number, Context(cache_bytes=cache_bytes))
        jax.jit(lambda x: x * number)(1.0)  # The caller's own.
        return {path for path in private_cache.rglob("*") if path.name.endswith("-cache")}

    yield run
    jax.config.update(slow, before)


def test_compiled_programs_are_kept_within_the_caches_limit(compile_on_a_card):
    assert not compile_on_a_card(1, 0)
    (first,) = compile_on_a_card(2, 1e9)
    assert compile_on_a_card(3, 0) == {first}
    os.utime(first, (0, 0))
    (second,) = compile_on_a_card(4, 15 * first.stat().st_size)
    assert second != first


A_JOB_ON_THE_SECOND_DEVICE = """
import sys, weakref
import numpy as np
import worldatlas_core as wa
from worldatlas_core._engine.settings import Config
from worldatlas_core._engine.stages.models import Models
from worldatlas_trajan._backends import devices, official
from worldatlas_trajan._backends.weights import files, layout

layouts = iter([layout.tracker_layout(), layout.autoencoder_layout()])
files.PublishedFile.read = lambda *_: {k: np.zeros(v, "f4") for k, v in next(layouts).items()}
keys = dict.fromkeys(["tracker_checkpoint", "autoencoder_checkpoint"], files.__file__)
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


def test_jax_starts_only_to_load_and_is_shut_down_when_freed():
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
    command = [sys.executable, "-c", A_JOB_ON_THE_SECOND_DEVICE]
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
