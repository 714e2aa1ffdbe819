"""Jobs on one real Ray instance, which has four logical CPUs and two logical GPUs."""

import ipaddress
import os
import signal

import attrs
import psutil
import pytest
import ray
from ray_workers import Fatal, NotInstalled, ScriptedWorker, job_of, wait_until, worldatlas

from worldatlas_core import Lost, Sample, UsageError, read_run, score
from worldatlas_ray import _pool
from worldatlas_ray._connection import local_ray
from worldatlas_ray._executor import RayExecutor

METRICS = ["optical_flow_aepe", "trajan"]
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@pytest.fixture(scope="module", autouse=True)
def cluster(no_other_cluster):
    with local_ray(cpus=4, gpus=2):
        yield


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_has_no_dashboard_and_only_loopback_sockets():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    processes = [process for process in processes if not gone(process.pid)]
    commands = " ".join(word for process in processes for word in process.cmdline())
    assert "gcs_server" in commands
    assert "dashboard.py" not in commands
    hosts = {
        end.ip.removeprefix("::ffff:")
        for process in processes
        for connection in process.net_connections("inet")
        for end in (connection.laddr, connection.raddr)
        if end
    }
    assert hosts
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts), hosts


def test_a_killed_actor_costs_one_row_and_the_numbers_are_those_of_one_process(clips, tmp_path):
    samples = [Sample(path.stem, path) for path in sorted(clips.iterdir())]
    here = score(samples, metrics=METRICS, settings={"run.cache": False}, out=tmp_path / "here")
    options = {"metrics": METRICS, "workers": 1, "settings": {"run.executor": "ray"}}
    fatal = attrs.evolve(samples[1], fields={"note": Fatal()})

    broken = score([samples[0], fatal, samples[2]], out=tmp_path / "ray", **options)
    assert [row.failed for row in broken.rows] == [False, True, False]
    assert "the worker died" in broken.rows[1].error
    assert all(result.normalized is None for result in broken.rows[1].metrics.values())

    assert score(samples, out=tmp_path / "ray", **options).rows == here.rows


def test_the_command_joins_by_address_and_leaves_the_cluster_running(clips, tmp_path):
    address = ray.get_runtime_context().gcs_address
    arguments = ["score", clips, "--metrics", METRICS[0], "--out", tmp_path, "--workers", 1]
    setting = f"run.ray_address={address}"
    done = worldatlas(*arguments, "--executor", "ray", "--set", setting, **LOOPBACK_ONLY)
    assert done.returncode == 0, done.stderr
    assert "this machine alone" not in done.stderr
    assert read_run(tmp_path).info["execution"]["ray_address"] == address
    assert ray.cluster_resources()["GPU"] == 2


def test_each_gpu_gets_an_actor_that_keeps_its_worker(tmp_path, private_cache, monkeypatch):
    monkeypatch.chdir(tmp_path)
    one, two = tmp_path / "one", tmp_path / "two"
    tasks = [("meet", (one, two)), ("meet", (two, one)), "rest", "rest", "rest"]
    job = job_of(tasks, worker=ScriptedWorker(wants_gpu=True))
    seen = list(dict(RayExecutor().run(job)).values())
    assert sorted(outcome["gpus"] for outcome in seen if outcome["calls"] == 1) == ["0", "1"]
    assert len(seen) == 5
    for outcome in seen:
        assert outcome["threads"] == 2
        assert (outcome["cache"], outcome["folder"]) == (str(private_cache), tmp_path)
    wait_until(lambda: ray.available_resources().get("GPU") == 2)


def test_silence_is_a_hang_and_slow_progress_is_not(tmp_path, capfd):
    shown = []
    tasks = [("crawl", 25), ("hang", tmp_path / "pids"), "raise", "rest"]
    job = job_of(tasks, workers=1, timeout=1.5, progress=lambda *sign: shown.append(sign))
    outcomes = dict(RayExecutor().run(job))
    assert outcomes[0]["gpus"] == ""
    assert outcomes[1] == Lost("the worker hung: no sign of life for 1.5 s (`run.timeout`)")
    assert outcomes[2] == Lost("the worker failed: ValueError: no such luck")
    assert outcomes[3]["calls"] == 1
    assert {index for index, _ in shown} == {0}
    assert shown == sorted(shown)
    wait_until(lambda: all(gone(int(pid)) for pid in (tmp_path / "pids").read_text().split()))
    assert not capfd.readouterr().out


def test_a_busy_card_costs_no_video(tmp_path, caplog):
    one, two = tmp_path / "one", tmp_path / "two"
    tasks = [("meet", (one, two)), ("meet", (two, one)), "rest", "rest"]
    worker = ScriptedWorker(wants_gpu=True, busy_gpu="0", memory_bytes=10**6)
    seen = dict(RayExecutor().run(job_of(tasks, worker=worker)))
    assert [seen[index]["gpus"] for index in range(4)] == ["1"] * 4
    assert "Retired a Ray actor, whose video another has scored: out of memory" in caplog.text


def test_a_death_stays_off_standard_output_and_closing_stops_the_rest(tmp_path, capsys):
    killed, left = tmp_path / "killed", tmp_path / "left"
    tasks = ["rest", ("hang", killed), "rest", ("hang", left), "rest"]
    answers = RayExecutor().run(job_of(tasks, workers=1))
    assert next(answers)[0] == 0
    wait_until(killed.exists)
    for pid in killed.read_text().split():
        os.kill(int(pid), signal.SIGKILL)
    assert isinstance(next(answers)[1], Lost)
    assert next(answers)[1]["calls"] == 1
    wait_until(left.exists)
    answers.close()
    wait_until(lambda: all(gone(int(pid)) for pid in left.read_text().split()))
    assert ray.is_initialized()
    printed = capsys.readouterr()
    assert "A worker died" in printed.err
    assert not printed.out


def test_a_package_that_the_nodes_lack_is_named(monkeypatch):
    monkeypatch.setattr(_pool, "_START_ATTEMPTS", 2)
    with pytest.raises(UsageError, match=r"could not start.*worldatlas_absent_plugin"):
        list(RayExecutor().run(job_of(["rest"], worker=NotInstalled())))


def test_an_actor_that_fits_no_node_is_refused():
    with pytest.raises(UsageError, match=r"1 CPU and 3 GPU\. Its nodes have 4 CPU and 2 GPU"):
        list(RayExecutor(ray_gpus=3, ray_cpus=1).run(job_of(["rest"])))


def test_the_wait_for_a_cluster_to_grow_ends(monkeypatch):
    monkeypatch.setattr(_pool, "START_SECONDS", 0.25)
    with pytest.raises(UsageError, match=r"ran no actor with 9 CPU and 0 GPU for 0\.5 s"):
        list(RayExecutor(ray_cpus=9, ray_wait=0.25).run(job_of(["rest"])))


def test_an_address_is_not_ignored_in_a_process_that_is_connected():
    with pytest.raises(UsageError, match="connected to Ray already"):
        list(RayExecutor(ray_address="local").run(job_of(["rest"])))
