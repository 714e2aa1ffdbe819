"""One backend is never in two threads at once."""

import threading

import attrs
import pytest
from grey_clips import grey

import worldatlas_core as wa
from worldatlas_core._engine.settings import Config
from worldatlas_core._engine.stages.backend import Measurer, Need
from worldatlas_core._engine.stages.models import Models


@pytest.fixture
def plan(backend_log):
    yield Config().plans("brightness")[0]["brightness"].evidence[0].set_up()
    wa.free_models()


def test_two_needs_of_one_backend_take_turns(plan, backend_log, monkeypatch):
    inside, measure = threading.Lock(), type(plan.backend).measure

    def alone(self, frames, context):
        assert inside.acquire(blocking=False)
        try:
            return measure(self, frames, context)
        finally:
            inside.release()

    monkeypatch.setattr(type(plan.backend), "measure", alone)
    monkeypatch.setattr("worldatlas_core._engine.stages.fanout._BUFFER_BYTES", 0)
    sample = wa.Sample("a", frames=grey(*[7] * 9))  # More frames than a queue holds.
    needs = [Need.of(plan, {"act": act}, "video") for act in ("one", "other")]
    found = Measurer(0).measure(sample, needs, lambda _: None)
    assert [found[need.key][0].levels.tolist() for need in needs] == [[7] * 9] * 2
    assert len(backend_log("load")) == 1


def test_a_backend_that_ctrl_c_left_running_is_not_given_to_the_next_job(plan):
    def stopped_meanwhile(*_):
        models.close()
        return Models().get(attrs.evolve(plan, backend=attrs.evolve(plan.backend)), [])

    models = Models()
    running = models.get(plan, [])
    assert models.watch(running, stopped_meanwhile)(None, None) is not running
