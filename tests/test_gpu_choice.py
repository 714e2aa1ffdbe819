"""Which card each network runs on, and in which precision, on a machine with two mocked cards."""

import pickle
import sys
import threading
import uuid
from types import SimpleNamespace

import pytest

import worldatlas_core as wa
from worldatlas_core._engine import plans as planning
from worldatlas_core._engine.sample import Scorer
from worldatlas_core._engine.settings import Config
from worldatlas_core._engine.stages.models import Models, _idle
from worldatlas_core._io.libraries import callers_card

torch = pytest.importorskip("torch")
jax = pytest.importorskip("jax")

NETWORKS = [
    ("optical_flow_aepe", "sea_raft", "float16"),
    ("trajan", "trajan", "tensorfloat32"),
    ("lpips", "vgg", "tensorfloat32"),
    ("revisit", "dinov2", None),
]
WITH_A_PRECISION = NETWORKS[:3]


class Machine(threading.local):
    """As in torch, each thread has its own current card, and starts on the first."""

    cards = 2
    card = 0
    started = False

    def jax_devices(self, backend):
        platform = "gpu" if self.cards and backend != "cpu" else "cpu"
        return [SimpleNamespace(platform=platform, local_hardware_id=number) for number in (0, 1)]

    def current_device(self):
        self.started = True
        return self.card

    def set_device(self, card):
        self.card, self.started = card, True


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(machine.cards))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: machine.cards)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: machine.started)
    monkeypatch.setattr(torch.cuda, "current_device", machine.current_device)
    monkeypatch.setattr(torch.cuda, "empty_cache", lambda: None)
    monkeypatch.setattr(jax, "local_devices", machine.jax_devices)
    yield machine
    _idle.clear()  # No model was loaded, and `free_models` takes long to collect garbage.


@pytest.fixture
def prepare(machine, monkeypatch):
    def prepare(metric, backend, *, remote=False, **settings):
        table = {"backend": backend, **settings}
        plans, _ = Config("official", overrides={metric: table}).plans(metric)
        cls = type(plans[metric].backend)
        monkeypatch.setattr(cls, "checkpoints", lambda self, download: [])
        monkeypatch.setattr(cls, "load", lambda self: None)
        sample = wa.Sample("a", fields={"gt_video": "a.mp4"})
        return planning.set_up(plans, [sample], remote=remote)[metric]

    return prepare


def loaded(plan):
    models = Models()
    backend = models.get(plan.evidence[0], [])
    models.close()
    return backend


@pytest.mark.parametrize(("metric", "backend", "_"), NETWORKS)
def test_a_network_runs_on_the_callers_card_and_is_kept_only_for_it(
    machine, prepare, metric, backend, _
):
    machine.set_device(1)
    first = loaded(prepare(metric, backend))
    assert first.device == "cuda:1"
    assert loaded(prepare(metric, backend)) is first
    machine.set_device(0)
    assert loaded(prepare(metric, backend)).device == "cuda:0"


@pytest.mark.parametrize(("metric", "backend", "_"), NETWORKS)
@pytest.mark.parametrize(("device", "used"), [("auto", "cuda:0"), ("cuda:1", "cuda:1")])
def test_only_a_number_that_the_user_chose_reaches_a_worker(
    machine, prepare, metric, backend, _, device, used
):
    machine.set_device(1)
    plan = prepare(metric, backend, device=device)
    loaded(plan)
    assert Scorer({metric: plan}, None).wants_gpu == (device == "auto")
    machine.card, machine.started = 0, False
    assert loaded(pickle.loads(pickle.dumps(plan))).device == used
    assert not machine.started


@pytest.mark.parametrize(("metric", "backend", "_"), NETWORKS)
def test_a_cluster_gives_each_network_a_card(prepare, metric, backend, _):
    assert Scorer({metric: prepare(metric, backend, remote=True)}, None).wants_gpu


@pytest.mark.parametrize(("metric", "backend", "on_gpu"), WITH_A_PRECISION)
def test_the_default_precision_is_the_references_and_is_in_the_key(
    machine, prepare, metric, backend, on_gpu
):
    default, named, exact = (
        prepare(metric, backend, precision=one) for one in ("auto", on_gpu, "float32")
    )
    machine.cards = 0
    on_cpu = prepare(metric, backend)
    assert (loaded(default).precision, loaded(on_cpu).precision) == (on_gpu, "float32")
    assert default.method == named.method != exact.method == on_cpu.method
    assert default.variant == exact.variant == on_cpu.variant


def test_another_precision_is_not_official(machine, prepare):
    assert prepare("optical_flow_aepe", "sea_raft").official
    assert not prepare("optical_flow_aepe", "sea_raft", precision="bfloat16").official
    machine.cards = 0
    assert not prepare("optical_flow_aepe", "sea_raft", precision="float16").official


@pytest.mark.parametrize(("metric", "backend", "on_gpu"), WITH_A_PRECISION)
def test_a_clusters_worker_puts_its_own_precision_in_the_key(
    machine, prepare, monkeypatch, metric, backend, on_gpu
):
    expected = prepare(metric, backend).method
    machine.cards = 0
    driver = prepare(metric, backend, remote=True)
    assert driver.method != expected
    machine.cards = 2
    monkeypatch.setattr(planning, "_THIS_PROCESS", uuid.uuid4())
    worker = pickle.loads(pickle.dumps(driver))
    assert worker.method == expected
    assert (loaded(worker).device, loaded(worker).precision) == ("cuda:0", on_gpu)


@pytest.mark.parametrize(
    ("default", "visible", "card"),
    [
        (None, "all", 0),
        (None, "3", 3),
        (SimpleNamespace(platform="gpu", local_hardware_id=2), "all", 2),
    ],
)
def test_a_caller_who_trains_with_jax(monkeypatch, default, visible, card):
    values = {"jax_cuda_visible_devices": visible}
    assert values.keys() <= jax.config.values.keys()
    config = SimpleNamespace(jax_default_device=default, values=values)
    monkeypatch.setitem(sys.modules, "jax", SimpleNamespace(config=config))
    monkeypatch.delitem(sys.modules, "torch")
    assert callers_card() == card
