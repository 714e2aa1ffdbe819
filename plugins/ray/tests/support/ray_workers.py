"""A worker whose tasks are words that say how to behave. Actors import it by name."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import attrs

from worldatlas_core import Health, Job


@attrs.define
class ScriptedWorker:
    wants_gpu: bool = False
    threads: int | None = None
    calls: int = 0
    memory_bytes: int = 0
    busy_gpu: str | None = None

    @property
    def has_models(self):
        return bool(self.memory_bytes)

    def health(self):
        busy = self.busy_gpu and self.busy_gpu == os.environ.get("CUDA_VISIBLE_DEVICES")
        return Health("out of memory", proven=False) if busy else Health()

    def limit_threads(self, count):
        self.threads = count

    def __call__(self, task, progress):
        self.calls += 1
        action, argument = task if isinstance(task, tuple) else (task, None)
        if action == "raise":
            raise ValueError("no such luck")
        if action == "hang":
            child = subprocess.Popen(["sleep", "600"], start_new_session=True)
            _publish(argument, f"{os.getpid()} {child.pid}")
            time.sleep(600)
        if action == "crawl":
            for step in range(argument):
                progress(step / argument)
                time.sleep(0.1)
        if action == "meet":
            mine, other = argument
            mine.touch()
            wait_until(other.exists)
        return {
            "pid": os.getpid(),
            "calls": self.calls,
            "threads": self.threads,
            "gpus": os.environ.get("CUDA_VISIBLE_DEVICES"),
            "cache": os.environ.get("WORLDATLAS_CACHE_DIR"),
            "folder": Path.cwd(),
        }


class Fatal:
    """Kills the process that unpickles it, as the kernel does when memory runs out."""

    def __reduce__(self):
        return signal.raise_signal, (signal.SIGKILL,)


class NotInstalled(ScriptedWorker):
    """A worker from a package that the cluster's nodes lack."""

    def __reduce__(self):
        return __import__, ("worldatlas_absent_plugin",)


def job_of(tasks, *, worker=None, workers=None, timeout=60.0, progress=lambda *_: None):
    worker = worker or ScriptedWorker()
    return Job(worker=worker, tasks=tasks, workers=workers, timeout=timeout, progress=progress)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def worldatlas(*arguments, **variables):
    """Run the command in a process of its own, whose streams Ray's native code shares."""
    command = [Path(sys.executable).with_name("worldatlas"), *map(str, arguments)]
    environment = os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)


def _publish(path, content):
    partial = path.with_suffix(".partial")
    partial.write_text(content)
    partial.replace(path)
