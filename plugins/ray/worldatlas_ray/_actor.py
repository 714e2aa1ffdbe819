"""The cluster's side: an actor that holds one worker, and so its models, for a whole job."""

import contextlib
import os
import pickle
import threading
import time
from collections.abc import Mapping

import psutil

from worldatlas_core import Worker


class Actor:
    """Each method is called in a thread of its own, so a long task blocks none of the others.

    Workers, tasks and outcomes travel as pickles, as they do to the core's own processes: Ray
    would hand over arrays that are read-only and end with the connection.
    """

    def __init__(self) -> None:
        self._sign = threading.Event()
        self._progress: tuple[int, float] = (-1, 0.0)

    def start(self, worker: bytes, threads: int, folder: str, variables: Mapping[str, str]) -> None:
        os.environ.update(variables)
        with contextlib.suppress(OSError):  # It matters only to relative paths in a `Sample`.
            os.chdir(folder)
        self._worker: Worker = pickle.loads(worker)
        self._worker.limit_threads(threads)

    def score(self, index: int, task: bytes) -> bytes:
        def report(fraction: float) -> None:
            self._progress = index, fraction
            self._sign.set()

        return pickle.dumps((self._worker(pickle.loads(task), report), self._worker.health()))

    def next_sign(self, pause: float) -> tuple[int, float]:
        """Wait for a sign of life from a task. Return the task's index and how far it has come."""
        time.sleep(pause)
        self._sign.wait()
        self._sign.clear()
        return self._progress

    def close(self) -> None:
        self._worker.close()

    def kill_children(self) -> None:
        """End the programs that backends started, which would outlive the actor on its GPU."""
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
