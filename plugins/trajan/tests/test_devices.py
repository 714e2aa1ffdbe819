"""Which device is reported, and that JAX's settings stay the caller's own."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from worldatlas_core import Unavailable
from worldatlas_trajan._backends.official import TrajanBackend

jax = pytest.importorskip("jax")

from worldatlas_trajan._backends.jax_settings import (  # noqa: E402
    benchmark_random_numbers,
    running_on,
)
from worldatlas_trajan._backends.networks.layers import einsum  # noqa: E402


@pytest.fixture
def two_cards(monkeypatch):
    def devices(backend):
        return [SimpleNamespace(platform="cpu" if backend == "cpu" else "gpu")] * 2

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
