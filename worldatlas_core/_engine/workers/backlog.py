"""Hands out a job's tasks, and tells a worker that cannot work from a video that cannot be scored.

A worker whose first attempt fails may have a full GPU. It waits while another tries its task. If
that one succeeds, the first is retired. If a proven worker fails too, or all are waiting, the
failure stands. So a bad card costs no video, and a bad video costs no card.
"""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator

import attrs

from ..._contract.executors import Health, Job, Lost
from ..._io.notices import log


@attrs.frozen
class _Doubt:
    index: int
    problem: str
    outcome: object


class Backlog:
    """The tasks of a job, for an executor with a pool. A worker is any object that `str` names."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._waiting = deque(range(len(job.tasks)))
        self._finished: deque[tuple[int, object]] = deque()
        self._busy: dict[Hashable, int] = {}
        self._doubts: dict[Hashable, _Doubt] = {}
        self._proven: set[Hashable] = set()
        self.retired: set[Hashable] = set()
        """The workers to stop."""

    def __bool__(self) -> bool:
        """Whether any outcome is yet to come."""
        return bool(self._waiting or self._busy or self._finished)

    @property
    def needs_workers(self) -> bool:
        """Whether a task waits, or may come back."""
        return bool(self._waiting or self._busy.keys() - self._proven)

    def take(self, worker: Hashable) -> tuple[int, object] | None:
        """A task and its index, if the worker is free and is to have one now."""
        unable = worker in self._busy or worker in self._doubts or worker in self.retired
        if unable or not self._waiting:
            return None
        index = self._busy[worker] = self._waiting.popleft()
        return index, self._job.tasks[index]

    def answer(self, worker: Hashable, outcome: object, health: Health) -> None:
        """The worker has finished its task."""
        index = self._busy.pop(worker)
        if health.proven:
            self._proven.add(worker)
        else:
            self._proven.discard(worker)
        if health.problem and not health.proven:
            self._doubts[worker] = _Doubt(index, health.problem, outcome)
            self._waiting.appendleft(index)
            return
        self._finished.append((index, outcome))
        for other in [other for other, doubt in self._doubts.items() if doubt.index == index]:
            problem = self._doubts.pop(other).problem
            if not health.problem:
                self.retired.add(other)
                log.warning("Retired %s, whose video another has scored: %s", other, problem)

    def lose(self, worker: Hashable, cause: str) -> None:
        """The worker has died or hung, and a new process takes its place."""
        if worker in self._busy:  # Only a GPU makes one worker more likely to die than another.
            proven = worker in self._proven or not self._job.worker.wants_gpu
            self.answer(worker, Lost(cause), Health(cause, proven))
        self._proven.discard(worker)

    def outcomes(self, workers: Iterable[Hashable]) -> Iterator[tuple[int, object]]:
        """The outcomes that are final, given the workers that run or will soon."""
        if not set(workers) - self.retired - self._doubts.keys():
            for index, outcome in {one.index: one.outcome for one in self._doubts.values()}.items():
                self._waiting.remove(index)
                self._finished.append((index, outcome))
            self._doubts.clear()
        while self._finished:
            yield self._finished.popleft()
