"""Batches that fit the device, and the choice of that device."""

import os

import numpy as np
import pytest

pytest.importorskip("jax")

import jax

from worldatlas_core import Unavailable
from worldatlas_trajan._backends.devices import choose_device
from worldatlas_trajan._backends.networks.batches import Batches, fetch
from worldatlas_trajan._backends.official import TrajanBackend


def doubling(sizes, most=100, error="RESOURCE_EXHAUSTED: Out of memory"):
    def step(batch):
        sizes.append(len(batch))
        if len(batch) > most:
            raise jax.errors.JaxRuntimeError(error)
        return jax.numpy.asarray(2 * batch)

    return step


def test_batches_have_one_size_and_keep_their_order():
    sizes, reported = [], []
    results = Batches(13).run(doubling(sizes), [np.arange(10)], reported.append, weight=3)
    assert fetch(results, 10).tolist() == list(range(0, 20, 2))
    assert sizes == [4, 4, 4]
    assert reported == [0, 0.4, 0.8, 1]


def test_batches_shrink_when_memory_runs_out_and_stay_small():
    sizes, batches = [], Batches(24)
    for _ in range(2):
        results = batches.run(doubling(sizes, most=3), [np.arange(5)], lambda _: None, weight=3)
        assert fetch(results, 5).tolist() == [0, 2, 4, 6, 8]
    assert sizes == [8, 4] + [2] * 6


@pytest.mark.parametrize(
    ("error", "tried"), [("RESOURCE_EXHAUSTED: Out of memory", [4, 2, 1]), ("INTERNAL: fault", [4])]
)
def test_what_a_smaller_batch_cannot_mend_is_raised(error, tried):
    sizes = []
    with pytest.raises(jax.errors.JaxRuntimeError, match=error):
        Batches(4).run(doubling(sizes, 0, error), [np.arange(4)], lambda _: None)
    assert sizes == tried


def test_a_cpu_comes_with_a_notice_and_no_card_is_preallocated(monkeypatch):
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE", raising=False)
    readiness = TrajanBackend(device="cpu").check()
    assert readiness.device == "cpu"
    assert "many minutes" in readiness.notice
    choose_device("cpu")
    assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"


def test_an_absent_device_is_not_replaced_by_another():
    with pytest.raises(Unavailable, match="no device `cuda:99`"):
        TrajanBackend(device="cuda:99").check()
