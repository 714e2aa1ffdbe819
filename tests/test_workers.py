"""Worker processes, and jobs that are killed or interrupted."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from subprocess import PIPE
from types import SimpleNamespace

import psutil
import pytest
from grey_clips import raws, write_manifest

from worldatlas_core import read_run
from worldatlas_core._engine.stages.models import Models
from worldatlas_core._engine.workers import machine, pool
from worldatlas_core._engine.workers.allowance import core_count

IN_PROCESS = ("--executor", "in_process")


@contextlib.contextmanager
def start(manifest, out, *options):
    """Run the command. It hears Ctrl-C even if this process does not, and never outlives a test."""
    hear = "import signal as s; s.signal(s.SIGINT, s.default_int_handler)"
    command = [sys.executable, "-c", f"{hear}; from worldatlas_core._cli import main; main()"]
    command += ["score", manifest, "--out", out, "--metrics", "brightness", *options]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, process_group=0) as job:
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


A_SCRIPT = """
import os, sys, time
from pathlib import Path
import brightness_plugin as plugin
import worldatlas_core as wa
from worldatlas_core._engine.workers import allowance

allowance.memory_bytes = lambda: 64 * 10**9

def load(self):
    if os.environ["CUDA_VISIBLE_DEVICES"] == "3":
        plugin.log("busy")
        raise RuntimeError("CUDA out of memory")
    while "busy" not in Path(os.environ["BRIGHTNESS_LOG"]).read_text():  # Leave it a video.
        time.sleep(0.01)
    plugin.log("load")

plugin.Weighted.load = load
if __name__ == "__main__":
    before = dict(os.environ)
    settings = {"brightness.checkpoint": sys.argv[1]}
    options = {"metrics": "brightness", "profile": "official", "settings": settings}
    wa.score(sys.argv[1], out=sys.argv[2], workers="auto", **options)
    assert all(os.environ.get(k) == before.get(k) for k in ("CUDA_VISIBLE_DEVICES", "NPROC"))
else:
    plugin.log("import_with_" + os.environ["OMP_NUM_THREADS"])
"""


def test_workers_have_their_share_from_the_start_and_a_busy_card_costs_no_video(
    backend_log, tmp_path
):
    manifest, script = write_manifest(tmp_path, *[{}] * 8), tmp_path / "script.py"
    script.write_text(A_SCRIPT)
    variables = os.environ | {"CUDA_VISIBLE_DEVICES": "3,5", "BRIGHTNESS_DEVICE": "cuda"}
    command = [sys.executable, script, manifest, tmp_path / "run"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert list(raws(read_run(tmp_path / "run")).items()) == [
        (f"s{index}", 10 * (index + 1)) for index in range(8)
    ]
    imports = backend_log(f"import_with_{max(1, core_count() // 2)}")
    assert sorted(gpu for _, gpu in imports) == ["3", "5"]
    assert [gpu for _, gpu in backend_log("load")] == ["5"]
    assert "Retired the worker on GPU 3, whose video another has scored: Runt" in done.stderr


@pytest.mark.parametrize(("imported", "visible", "card"), [({}, "5", 0), ({"torch"}, "3,5", 1)])
def test_a_script_that_lists_the_cards_itself(monkeypatch, imported, visible, card):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(machine, "sys", SimpleNamespace(modules=imported))
    monkeypatch.setattr(machine, "own_card", None)
    machine.keep_to_gpu("5")
    assert (os.environ["CUDA_VISIBLE_DEVICES"], Models()._card) == (visible, f"cuda:{card}")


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
def test_after_kill_9_the_same_command_finishes_the_job(worldatlas, backend_log, tmp_path, options):
    manifest, out = write_manifest(tmp_path, *[{}] * 10), tmp_path / "run"
    options += ("--set", "run.cache=false", "--set", "brightness.pause=0.2")
    with start(manifest, out, *options) as job:
        wait_until(lambda: len(backend_log("measure")) >= 5)
        job.kill()
    wait_until(lambda: not any(is_running(pid) for pid, _ in backend_log("load")))
    finished, measured = len(read_run(out).rows), len(backend_log("measure"))
    assert 3 <= finished < 10
    assert (
        worldatlas(
            "score", manifest, "--out", out, "--metrics", "brightness", *options[2:4]
        ).exit_code
        == 0
    )
    assert len(backend_log("measure")) - measured == 10 - finished
    assert raws(read_run(out)) == {f"s{index}": 10 * (index + 1) for index in range(10)}


@pytest.mark.parametrize(
    ("options", "stop"),
    [(IN_PROCESS, signal.SIGTERM), (("--overwrite", "--workers", "1"), signal.SIGINT)],
)
def test_stopping_does_not_wait_for_a_busy_backend(backend_log, tmp_path, options, stop):
    with start(write_manifest(tmp_path, {}, {"act": "hang"}), tmp_path / "run", *options) as job:
        wait_until(lambda: len(backend_log("measure")) == 2)
        job.send_signal(stop)
        _, errors = job.communicate(timeout=60)
    assert job.returncode == 128 + stop
    assert "Traceback" not in errors
    assert ("without --overwrite resumes" in errors) == ("--overwrite" in options)
    assert raws(read_run(tmp_path / "run")) == {"s0": 10}
    assert not any(is_running(pid) for pid, _ in backend_log("load"))


def test_ctrl_c_while_workers_start_prints_no_traceback(backend_log, tmp_path):
    def importing(process):
        with contextlib.suppress(psutil.Error):
            return "--multiprocessing-fork" in process.cmdline() and process.cpu_times().user > 0.05

    with start(
        write_manifest(tmp_path, {"act": "hang"}), tmp_path / "run", "--workers", "1"
    ) as job:
        wait_until(lambda: any(map(importing, psutil.Process(job.pid).children())))
        workers = [*filter(importing, psutil.Process(job.pid).children())]
        for worker in workers:  # A terminal sends it to all, and any may be the first to run.
            worker.send_signal(signal.SIGINT)
        time.sleep(0.1)
        os.killpg(job.pid, signal.SIGINT)
        _, errors = job.communicate(timeout=60)
    assert (job.returncode, "Traceback" in errors) == (130, False)
    assert not any(is_running(worker.pid) for worker in workers)


def test_two_jobs_share_one_cache(backend_log, tmp_path):
    manifest = write_manifest(tmp_path, *[{}] * 12)
    with (
        start(manifest, tmp_path / "a", *IN_PROCESS) as one,
        start(manifest, tmp_path / "b", *IN_PROCESS) as other,
    ):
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
