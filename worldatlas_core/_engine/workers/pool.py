"""A pool of worker processes in which a crash or a hang costs one task.

The standard library's pools cannot say which task killed a worker, nor stop a single one.
"""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait

import psutil

from ..._contract.errors import UsageError
from ..._contract.executors import Job, Lost, Worker
from .allowance import core_count, visible_gpus, worker_count
from .machine import claim_process

_START_SECONDS = 120.0
_START_ATTEMPTS = 3
"""A worker may be killed while it starts, as when memory is short for a moment."""
_GRACE_SECONDS = 3.0
_REPORT_SECONDS = 0.2


def run_in_processes(job: Job) -> Iterator[tuple[int, object]]:
    gpus = visible_gpus() if job.worker.wants_gpu else []
    count = job.workers or worker_count(len(gpus), has_models=job.worker.has_models)
    count = min(count, len(job.tasks))
    waiting = deque(enumerate(job.tasks))
    pool: list[_Process] = []
    try:
        for slot in range(count):
            gpu = gpus[slot % len(gpus)] if gpus else None
            pool.append(_Process(job, max(1, core_count() // count), gpu))
        while waiting or any(process.task is not None for process in pool):
            for process in pool:
                if waiting and process.ready and process.task is None:
                    process.give(*waiting.popleft())
            wait([process.connection for process in pool], timeout=_REPORT_SECONDS)
            for process in pool:
                if (finished := process.poll()) is not None:
                    yield finished
    finally:
        _stop(pool)


class _Process:
    """The parent's end of one worker, which is started anew whenever it is lost."""

    def __init__(self, job: Job, threads: int, gpu: str | None) -> None:
        self._job = job
        self._share = threads, gpu
        self._failed_starts = 0
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA and JAX do not survive a fork.
        self.connection, theirs = context.Pipe()
        arguments = (theirs, pickle.dumps(self._job.worker), *self._share)
        self.process = context.Process(target=_serve, args=arguments, daemon=True)
        self.process.start()
        theirs.close()
        self.ready = False
        self.task: int | None = None
        self._deadline = time.monotonic() + _START_SECONDS

    def give(self, index: int, task: object) -> None:
        self.task = index
        self._deadline = time.monotonic() + self._job.timeout
        with contextlib.suppress(OSError):  # A dead worker shows in `poll`.
            self.connection.send(task)

    def poll(self) -> tuple[int, object] | None:
        """Read what the worker has sent. Return its task's index and outcome once there is one."""
        try:
            while self.connection.poll():
                kind, content = self.connection.recv()
                self.ready = True
                self._deadline = time.monotonic() + self._job.timeout
                if self.task is not None and kind == "progress":
                    self._job.progress(self.task, content)
                elif self.task is not None and kind == "outcome":
                    index, self.task = self.task, None
                    return index, content
        except (EOFError, OSError):
            self.process.join(_GRACE_SECONDS)
            return self._replace(_cause_of_death(self.process.exitcode))
        if time.monotonic() > self._deadline and (self.task is not None or not self.ready):
            return self._replace(
                f"the worker hung: no sign of life for {self._job.timeout:g} s (`run.timeout`)"
            )
        return None

    def _replace(self, cause: str) -> tuple[int, object] | None:
        self._failed_starts = 0 if self.ready else self._failed_starts + 1
        if self._failed_starts == _START_ATTEMPTS:
            guard = (
                ' A script that uses workers must call `score` under `if __name__ == "__main__":`.'
            )
            by_itself = (self.process.exitcode or 0) > 0
            raise UsageError(f"A worker could not start: {cause}.{guard if by_itself else ''}")
        index = self.task
        _stop([self])
        self._start()
        return None if index is None else (index, Lost(cause))


def _cause_of_death(status: int | None) -> str:
    if status is None or status >= 0:
        return f"the worker exited with status {status}"
    hint = ", as happens when memory runs out" if -status == signal.SIGKILL else ""
    return f"the worker crashed: signal {-status} ({signal.strsignal(-status)}){hint}"


def _descendants(pid: int | None) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _stop(pool: list[_Process]) -> None:
    """Let workers clean up after themselves for a moment, then kill them and their children."""
    descendants = [child for worker in pool for child in _descendants(worker.process.pid)]
    for worker in pool:
        worker.process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for worker in pool:
        worker.process.join(max(0.0, deadline - time.monotonic()))
        worker.process.kill()
        worker.process.join()
        worker.connection.close()
    _kill(descendants)


def _serve(connection: Connection, pickled_worker: bytes, threads: int, gpu: str | None) -> None:
    """The worker's side: score tasks until told to stop."""
    claim_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_die_with_parent, daemon=True).start()
    if gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    worker: Worker = pickle.loads(pickled_worker)
    worker.limit_threads(threads)
    sending = threading.Lock()
    reported = 0.0

    def send(kind: str, content: object) -> None:
        with sending, contextlib.suppress(BrokenPipeError):
            connection.send((kind, content))

    def report(fraction: float) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _REPORT_SECONDS:
            reported = time.monotonic()
            send("progress", fraction)

    send("ready", None)
    with contextlib.closing(worker), contextlib.suppress(EOFError):
        while True:
            send("outcome", worker(connection.recv(), report))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    _kill(_descendants(os.getpid()))
    os._exit(1)
