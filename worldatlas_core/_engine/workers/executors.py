"""The executors that need no plugin: this process, or a pool of processes on this machine."""

import functools
from collections.abc import Iterator

from ..._contract.executors import Executor, Job


class InProcess(Executor):
    """Scores one sample after another, with no protection from a crash or a hang."""

    name = "in_process"

    def run(self, job: Job) -> Iterator[tuple[int, object]]:
        for index, task in enumerate(job.tasks):
            yield index, job.worker(task, functools.partial(job.progress, index))


class Processes(Executor):
    """Scores in worker processes, and replaces one that dies or hangs."""

    name = "processes"

    def run(self, job: Job) -> Iterator[tuple[int, object]]:
        if len(job.tasks) == 1 and not job.workers:  # No other video is at risk, so start at once.
            return InProcess().run(job)
        from .pool import run_in_processes

        return run_in_processes(job)
