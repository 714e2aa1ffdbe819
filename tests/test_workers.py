"""Worker processes, and jobs that are killed or interrupted."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from subprocess import PIPE

import psutil
import pytest
from grey_clips import raws, write_manifest

from worldatlas_core import read_run
from worldatlas_core._engine.workers import pool
from worldatlas_core._engine.workers.allowance import core_count

IN_PROCESS = ("--executor", "in_process")


@contextlib.contextmanager
def start(manifest, out, *options):
    """Run the command. It hears Ctrl-C even if this process does not, and never outlives a test."""
    hear = "import signal as s; s.signal(s.SIGINT, s.default_int_handler)"
    command = [sys.executable, "-c", f"{hear}; from worldatlas_core._cli import main; main()"]
    command += ["score", manifest, "--out", out, "--metrics", "brightness", *options]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as job:
        try:
            yield job
        finally:
            job.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_workers_load_once_and_share_out_gpus_and_cores(score, backend_log, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setenv("BRIGHTNESS_DEVICE", "cuda")
    manifest = write_manifest(tmp_path, *[{}] * 12)
    settings = {"brightness.checkpoint": manifest, "brightness.pause": 0.4}
    run = score(manifest, profile="official", settings=settings, workers="auto")
    assert list(raws(run).items()) == [(f"s{index}", 10 * (index + 1)) for index in range(12)]
    assert sorted(gpu for _, gpu in backend_log("load")) == ["3", "5"]
    threads = {row.metrics["brightness"].details["threads"] for row in run.rows}
    assert threads == {str(max(1, core_count() // 2))}


def test_a_crash_or_a_hang_costs_one_row(score, tmp_path):
    manifest = write_manifest(tmp_path, {"act": "crash"}, {}, {"act": "hang"}, {}, {})
    run = score(manifest, workers=2, settings={"run.timeout": 6})
    assert raws(run) == {"s0": None, "s1": 20, "s2": None, "s3": 40, "s4": 50}
    assert "crashed: signal 9" in run.rows[0].metrics["brightness"].error
    assert "hung" in run.rows[2].error


def test_with_no_flags_a_crash_costs_one_row(backend_log, tmp_path):
    with start(write_manifest(tmp_path, {"act": "crash"}, {}), tmp_path / "run") as job:
        assert job.wait() == 1
    assert raws(read_run(tmp_path / "run")) == {"s0": None, "s1": 20}


def test_the_python_call_stays_in_its_process(score, backend_log, tmp_path):
    score(write_manifest(tmp_path, {}, {}))
    assert {int(pid) for pid, _ in backend_log("measure")} == {os.getpid()}


@pytest.mark.parametrize("options", [IN_PROCESS, ("--workers", "2")])
def test_after_kill_9_the_same_command_finishes_the_job(score, backend_log, tmp_path, options):
    manifest, out = write_manifest(tmp_path, *[{}] * 10), tmp_path / "run"
    options += ("--set", "run.cache=false", "--set", "brightness.pause=0.2")
    with start(manifest, out, *options) as job:
        wait_until(lambda: len(backend_log("measure")) >= 5)
        job.kill()
    wait_until(lambda: not any(is_running(pid) for pid, _ in backend_log("load")))
    finished, measured = len(read_run(out).rows), len(backend_log("measure"))
    assert 3 <= finished < 10
    with start(manifest, out, *options) as job:
        assert job.wait() == 0
    assert len(backend_log("measure")) - measured == 10 - finished
    assert raws(read_run(out)) == raws(score(manifest))


@pytest.mark.parametrize("options", [IN_PROCESS, ("--overwrite",)])
def test_ctrl_c_does_not_wait_for_a_busy_backend(backend_log, tmp_path, options):
    with start(write_manifest(tmp_path, {}, {"act": "hang"}), tmp_path / "run", *options) as job:
        wait_until(lambda: len(backend_log("measure")) == 2)
        job.send_signal(signal.SIGINT)
        _, errors = job.communicate(timeout=60)
    assert job.returncode == 130
    assert "Traceback" not in errors
    assert ("without --overwrite resumes" in errors) == ("--overwrite" in options)
    assert raws(read_run(tmp_path / "run")) == {"s0": 10}
    assert not any(is_running(pid) for pid, _ in backend_log("load"))


def test_two_jobs_share_one_cache(backend_log, tmp_path):
    manifest = write_manifest(tmp_path, *[{}] * 12)
    with start(manifest, tmp_path / "a") as one, start(manifest, tmp_path / "b") as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert read_run(tmp_path / "a").rows == read_run(tmp_path / "b").rows


def test_a_worker_that_is_killed_while_it_starts_is_started_again(score, tmp_path, monkeypatch):
    begin, starts = pool._Process.start, []

    def kill_the_replacement(self):
        begin(self)
        starts.append(self.process.pid)
        if len(starts) == 2:
            self.process.kill()

    monkeypatch.setattr(pool._Process, "start", kill_the_replacement)
    run = score(write_manifest(tmp_path, {"act": "crash"}, {}), workers=1)
    assert (raws(run), len(starts)) == ({"s0": None, "s1": 20}, 3)
