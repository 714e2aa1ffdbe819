import pytest
from ray_workers import ScriptedWorker, job_of

from worldatlas_core import UsageError, score
from worldatlas_ray._sizing import PoolSize, Resources, size_pool

HEAD = Resources(0, 0)
CPU_NODE = Resources(16, 0)
GPU_NODE = Resources(64, 8)


def sized(nodes, *, wants_gpu=False, workers=None, tasks=1000, cpus=None, gpus=None, grows=False):
    job = job_of(["rest"] * tasks, worker=ScriptedWorker(wants_gpu), workers=workers)
    return size_pool(job, nodes, cpus, gpus, may_grow=grows)


@pytest.mark.parametrize(
    ("nodes", "options", "count", "cpus", "gpus"),
    [
        ([HEAD, CPU_NODE, GPU_NODE], {}, 80, 1, 0),
        ([CPU_NODE, CPU_NODE], {"cpus": 5}, 6, 5, 0),
        ([CPU_NODE], {"tasks": 3}, 3, 1, 0),
        ([CPU_NODE], {"workers": 2}, 2, 1, 0),
        ([CPU_NODE, GPU_NODE], {"wants_gpu": True}, 8, 4, 1),
        ([GPU_NODE, Resources(4, 2)], {"wants_gpu": True}, 10, 2, 1),
        ([GPU_NODE], {"wants_gpu": True, "gpus": 0.4}, 16, 3, 0.4),
        ([GPU_NODE], {"wants_gpu": True, "gpus": 0.1}, 64, 1, 0.1),
        ([GPU_NODE], {"wants_gpu": True, "gpus": 0}, 64, 1, 0),
        ([HEAD], {"gpus": 1, "workers": 12, "grows": True}, 12, 1, 1),
    ],
)
def test_the_pool_fills_the_cluster(nodes, options, count, cpus, gpus):
    assert sized(nodes, **options) == PoolSize(count, Resources(cpus, gpus))


@pytest.mark.parametrize(
    ("node", "workers", "expected"),
    [
        (Resources(16, 0, 20e9), None, PoolSize(4, Resources(4, 0, 5e9))),
        (Resources(16, 0, 200e9), None, PoolSize(16, Resources(1, 0, 5e9))),
        (Resources(16, 0, 3e9), None, PoolSize(1, Resources(16, 0, 3e9))),
        (Resources(64, 8, 16e9), None, PoolSize(3, Resources(4, 1, 5e9))),
        (Resources(16, 0, 20e9), 9, PoolSize(9, Resources(1, 0))),
    ],
)
def test_no_more_networks_start_than_fit_in_memory(node, workers, expected):
    job = job_of(["rest"] * 99, worker=ScriptedWorker(True, memory_bytes=5e9), workers=workers)
    assert size_pool(job, [HEAD, node], None, None, may_grow=False) == expected


def test_models_on_a_cluster_without_gpus_run_with_a_warning(caplog):
    assert sized([CPU_NODE], wants_gpu=True).each.gpus == 0
    assert "has no GPU" in caplog.text


def test_more_workers_than_fit_are_a_warning(caplog):
    assert sized([CPU_NODE], workers=20).count == 20
    assert "room for 16" in caplog.text


def test_an_actor_must_fit_on_one_node():
    with pytest.raises(UsageError, match="No node"):
        sized([CPU_NODE, CPU_NODE], cpus=20)


@pytest.mark.parametrize(
    ("key", "value"), [("ray_gpus", 1.5), ("ray_gpus", -1), ("ray_cpus", 0), ("ray_wait", -1)]
)
def test_a_bad_setting_is_named(clips, key, value):
    with pytest.raises(UsageError, match=key):
        score(clips, settings={"run.executor": "ray", f"run.{key}": value})
