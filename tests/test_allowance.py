"""How many workers the command starts when it is not told."""

import os
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from worldatlas_core import Sample
from worldatlas_core._engine import plans
from worldatlas_core._engine.sample import Scorer
from worldatlas_core._engine.settings import Config
from worldatlas_core._engine.stages.backend import Measurer
from worldatlas_core._engine.workers import allowance

MOVE = {"camera_path": "move_right"}
V1 = "4:memory:/job/step\n2:cpu,cpuacct:/docker/hidden\n0::/"
V2 = "0::/job/step"
CFS = {"cpu,cpuacct/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "files", "slurm", "workers"),
    [
        (V2, {"job/step/cpu.max": "max 100000", "job/memory.max": "max"}, {}, 16),
        (V2, {"job/step/cpu.max": "max 100000", "job/cpu.max": "250000 100000"}, {}, 3),
        (V2, {"job/memory.max": "5500000000"}, {}, 5),
        (V2, {"memory.max": "300000000"}, {}, 1),
        (V1, CFS | {"cpu,cpuacct/cpu.cfs_quota_us": "-1"}, {}, 16),
        (V1, CFS | {"cpu,cpuacct/cpu.cfs_quota_us": "400000"}, {}, 4),
        (V1, {"memory/job/memory.limit_in_bytes": "2000000000"}, {}, 2),
        (V2, {}, {"CPUS_PER_TASK": "6", "CPUS_ON_NODE": "12"}, 6),
        (V2, {}, {"CPUS_ON_NODE": "12", "MEM_PER_NODE": "0"}, 12),
        (V2, {}, {"CPUS_ON_NODE": "8", "MEM_PER_CPU": "512"}, 4),
        (V2, {}, {"MEM_PER_NODE": "7000"}, 7),
    ],
)
def test_the_tightest_limit_decides(tmp_path, monkeypatch, groups, files, slurm, workers):
    for name, content in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(allowance, "_CGROUPS", tmp_path)
    monkeypatch.setattr(allowance, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "environ", {f"SLURM_{name}": value for name, value in slurm.items()})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * 10**9))
    assert allowance.worker_count(0, 10**9, has_models=False) == workers


@pytest.mark.parametrize(
    ("gpus", "free_gb", "workers"), [(0, 64, 1), (1, 64, 1), (8, 64, 8), (8, 20, 3), (8, 2, 1)]
)
def test_a_network_has_one_worker_for_each_gpu_that_memory_feeds(
    monkeypatch, gpus, free_gb, workers
):
    monkeypatch.setattr(allowance, "memory_bytes", lambda: free_gb * 10**9)
    assert allowance.worker_count(gpus, 6 * 10**9, has_models=True) == workers


def scorer(metrics, profile=None, **settings):
    wanted, _ = Config(profile, overrides=settings).plans(metrics)
    ready = plans.set_up(wanted, [Sample("a", Path("a.mp4"), fields=MOVE)], remote=False)
    return Scorer(ready, Measurer(0))


def test_the_default_metrics_have_no_network(backend_log):
    light = scorer(["optical_flow_aepe", "flicker", "trajan", "drift", "camera_error"])
    assert (light.has_models, light.memory_bytes) == (False, 10**9)
    assert scorer(["brightness"]).has_models


def test_a_worker_counts_each_network_once_with_its_weights(backend_log, tmp_path, monkeypatch):
    (tmp_path / "lamp.bin").write_bytes(bytes(500))
    table = {"checkpoint": tmp_path / "lamp.bin"}
    both = scorer(["brightness", "brightness_spread"], "official", brightness=table)
    assert both.memory_bytes == 3 * 10**9 + 500
    monkeypatch.setattr(type(both.plans["brightness"].backend), "memory_gb", 4.5)
    assert both.memory_bytes == 5.5 * 10**9 + 500
