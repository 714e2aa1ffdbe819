"""How a plugin runs a job's samples somewhere else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import attrs

from .components import Component


@attrs.frozen
class Health:
    """How a worker's backends have fared, for a `Backlog` to judge."""

    problem: str | None = None
    """Why one did not load, or failed on its GPU."""
    proven: bool = True
    """Whether each has worked on some video in this process."""


class Worker(Protocol):
    """Scores tasks one at a time. Pickle it to each process once: it keeps its models loaded."""

    @property
    def wants_gpu(self) -> bool:
        """Whether any backend of the job can use a GPU."""

    @property
    def has_models(self) -> bool:
        """Whether any backend loads a model, so that each further process costs much memory."""

    @property
    def memory_bytes(self) -> int:
        """The main memory that one process needs."""

    def limit_threads(self, count: int) -> None:
        """Keep this process to `count` threads. Call it once, before the first task."""

    def __call__(self, task: object, progress: Callable[[float], None]) -> object:
        """Return the task's outcome, calling `progress` as a sign of life. Both can be pickled."""

    def health(self) -> Health:
        """Its health since it was last asked. Ask after each task."""

    def close(self) -> None:
        """Close the backends. Call it in each other process, after the last task."""


@attrs.frozen
class Lost:
    """Stands for the outcome of a task whose worker died or hung. It becomes one failed row."""

    cause: str


@attrs.frozen(kw_only=True)
class Job:
    """The work that an executor is given."""

    worker: Worker
    tasks: Sequence[object]
    workers: int | None
    """How many workers the user asked for, if they did."""
    timeout: float
    """Seconds without a sign of life after which a worker counts as hung."""
    progress: Callable[[int, float], None]
    """Shows how far the task with this index has come."""


class Executor(Component, ABC):
    """Runs a job. Its settings are keys of the table `run`."""

    remote: bool = False
    """Whether workers run on other machines, so that this one needs no GPU of its own."""

    @abstractmethod
    def run(self, job: Job) -> Iterator[tuple[int, object]]:
        """Yield each task's index with its outcome or `Lost`, in any order.

        Raise `UsageError` if the job cannot start. Stop all workers when the iterator is closed.
        """
