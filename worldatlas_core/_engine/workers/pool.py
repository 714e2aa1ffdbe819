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
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import psutil

from ..._contract.errors import UsageError
from ..._contract.executors import Job, Worker
from ..._io.notices import log
from .allowance import core_count, visible_gpus, worker_count
from .backlog import Backlog
from .launch import launch
from .machine import claim_process, keep_to_gpu, share_variables

_START_SECONDS = 120.0
_START_ATTEMPTS = 3
"""A worker may be killed while it starts, as when memory is short for a moment."""
_GRACE_SECONDS = 3.0
_REPORT_SECONDS = 0.2


def run_in_processes(job: Job) -> Iterator[tuple[int, object]]:
    gpus = visible_gpus() if job.worker.wants_gpu else []
    count = min(job.workers or _default_count(job.worker, len(gpus)), len(job.tasks))
    backlog = Backlog(job)
    pool: list[_Process] = []
    try:
        for slot in range(count):
            gpu = gpus[slot % len(gpus)] if gpus else None
            pool.append(_Process(job, backlog, max(1, core_count() // count), gpu))
            pool[-1].start()
        while backlog:
            for process in pool:
                if process.ready and (given := backlog.take(process)):
                    process.give(*given)
            wait([process.connection for process in pool], timeout=_REPORT_SECONDS)
            for process in pool:
                process.poll()
            _stop([process for process in pool if process in backlog.retired])
            pool = [process for process in pool if process not in backlog.retired]
            yield from backlog.outcomes(pool)
    finally:
        _stop(pool)


def _default_count(worker: Worker, gpus: int) -> int:
    count = worker_count(gpus, worker.memory_bytes, has_models=worker.has_models)
    if count < gpus:
        log.warning(
            "Only %d of %d GPUs are used, since a worker may take %.1f GB of main memory. "
            "--workers overrides that.",
            *(count, gpus, worker.memory_bytes / 1e9),
        )
    return count


class _Process:
    """The parent's end of one worker, which is started anew whenever it is lost."""

    def __init__(self, job: Job, backlog: Backlog, threads: int, gpu: str | None) -> None:
        self._job = job
        self._backlog = backlog
        self._threads, self._gpu = threads, gpu
        self._failed_starts = 0
        self.process: BaseProcess | None = None

    def __str__(self) -> str:
        return "a worker" if self._gpu is None else f"the worker on GPU {self._gpu}"

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA and JAX do not survive a fork.
        self.connection, theirs = context.Pipe()
        arguments = (theirs, pickle.dumps(self._job.worker), self._threads, self._gpu)
        self.process = context.Process(target=_serve, args=arguments, daemon=True)
        launch(self.process, share_variables(self._threads, self._gpu))
        theirs.close()
        self.ready = False
        self._task: int | None = None
        self._deadline = time.monotonic() + _START_SECONDS

    def give(self, index: int, task: object) -> None:
        self._task = index
        self._deadline = time.monotonic() + self._job.timeout
        with contextlib.suppress(OSError):  # A dead worker shows in `poll`.
            self.connection.send(task)

    def poll(self) -> None:
        """Read what the worker has sent, and tell the backlog how its task ended."""
        assert self.process is not None
        try:
            while self.connection.poll():
                kind, content = self.connection.recv()
                self.ready = True
                self._deadline = time.monotonic() + self._job.timeout
                if self._task is not None and kind == "progress":
                    self._job.progress(self._task, content)
                elif self._task is not None and kind == "outcome":
                    self._task = None
                    self._backlog.answer(self, *content)
        except (EOFError, OSError):
            self.process.join(_GRACE_SECONDS)
            self._replace(_cause_of_death(self.process.exitcode), self.process.exitcode)
            return
        if time.monotonic() > self._deadline and (self._task is not None or not self.ready):
            hung = f"the worker hung: no sign of life for {self._job.timeout:g} s (`run.timeout`)"
            self._replace(hung, None)

    def _replace(self, cause: str, status: int | None) -> None:
        self._failed_starts = 0 if self.ready else self._failed_starts + 1
        if self._failed_starts == _START_ATTEMPTS:
            guard = (
                ' A script that uses workers must call `score` under `if __name__ == "__main__":`.'
            )
            by_itself = (status or 0) > 0
            raise UsageError(f"A worker could not start: {cause}.{guard if by_itself else ''}")
        self._backlog.lose(self, cause)
        _stop([self])
        self.start()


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
    started = [(one.process, one.connection) for one in pool if one.process and one.process.pid]
    descendants = [child for process, _ in started for child in _descendants(process.pid)]
    for process, _ in started:
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process, connection in started:
        process.join(max(0.0, deadline - time.monotonic()))
        process.kill()
        process.join()
        connection.close()
    _kill(descendants)


def _serve(connection: Connection, pickled_worker: bytes, threads: int, gpu: str | None) -> None:
    """The worker's side: score tasks until told to stop."""
    claim_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_die_with_parent, daemon=True).start()
    if gpu is not None:
        keep_to_gpu(gpu)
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
            send("outcome", (worker(connection.recv(), report), worker.health()))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    _kill(_descendants(os.getpid()))
    os._exit(1)
