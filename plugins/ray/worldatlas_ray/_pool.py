"""The driver's side: a pool of actors in which a crash or a hang costs one task."""

import os
import pickle
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from worldatlas_core import Backlog, Job, UsageError

from ._actor import Actor
from ._sizing import PoolSize, Resources

START_SECONDS = 120.0
_START_ATTEMPTS = 3
_GRACE_SECONDS = 3.0
_TURN_SECONDS = 0.2
_REPORT_SECONDS = 1.0
_SHARED_VARIABLES = (
    "WORLDATLAS_CACHE_DIR",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_ENDPOINT",
    "HF_HUB_OFFLINE",
)


def run_in_actors(job: Job, size: PoolSize, wait: float) -> Iterator[tuple[int, object]]:
    """Give up when the cluster has run no actor for `wait` seconds beyond the time to start one."""
    backlog = Backlog(job)
    worker = ray.put(pickle.dumps(job.worker))
    actor_class = ray.remote(Actor)
    pool: list[_Slot] = []
    try:
        pool.extend(_Slot(job, backlog, size.each, actor_class, worker) for _ in range(size.count))
        last_running = time.monotonic()
        while backlog:
            calls = [call for slot in pool for call in slot.calls]
            ray.wait(calls, timeout=_TURN_SECONDS)
            answered = set(ray.wait(calls, num_returns=len(calls), timeout=0)[0])
            for slot in pool:
                slot.poll(answered)
            # Others may have the GPUs while the last videos finish.
            idle = [slot for slot in pool if slot.task is None and not backlog.needs_workers]
            spare = {*idle, *backlog.retired}
            _stop([slot for slot in pool if slot in spare])
            pool = [slot for slot in pool if slot not in spare]
            for slot in pool:
                if slot.actor is None:
                    slot.start()
                elif slot.ready and (given := backlog.take(slot)):
                    slot.give(*given)
            since = time.monotonic() - START_SECONDS - wait  # An older one may never get a place.
            outcomes = [*backlog.outcomes(one for one in pool if one.ready or one.asked > since)]
            if outcomes or any(slot.ready for slot in pool):
                last_running = time.monotonic()
            elif time.monotonic() - last_running > START_SECONDS + wait:
                raise UsageError(
                    f"The Ray cluster ran no actor with {size.each} for {START_SECONDS + wait:g} "
                    "s: it is busy, or has no such node. `run.ray_wait` allows it longer."
                )
            yield from outcomes
    finally:
        _stop(pool)


class _Slot:
    """One actor at a time, with the calls that it has yet to answer."""

    def __init__(
        self, job: Job, backlog: Backlog, each: Resources, actor_class: Any, worker: object
    ) -> None:
        self._job = job
        self._backlog = backlog
        self._each = each
        self._actor_class = actor_class
        self._worker = worker
        self._failed_starts = 0
        self._deadline = 0.0
        self.task: int | None = None
        self.start()

    def __str__(self) -> str:
        return "a Ray actor"

    def start(self) -> None:
        self.asked = time.monotonic()
        each = self._each
        variables = {name: os.environ[name] for name in _SHARED_VARIABLES if name in os.environ}
        if not each.gpus:  # The node's cards are reserved by others, or meant to stay unused.
            variables["CUDA_VISIBLE_DEVICES"] = ""
        self.actor: Any = self._actor_class.options(
            num_cpus=each.cpus,
            num_gpus=each.gpus,
            memory=int(each.memory) or None,
            max_restarts=0,
            max_concurrency=3,
        ).remote()
        self._work: Any = self.actor.start.remote(
            self._worker, int(each.cpus), str(Path.cwd()), variables
        )
        self._sign: Any = None

    @property
    def ready(self) -> bool:
        return self._sign is not None

    @property
    def calls(self) -> list[Any]:
        return [call for call in (self._work, self._sign) if call is not None]

    def give(self, index: int, task: object) -> None:
        self.task = index
        self._work = self.actor.score.remote(index, pickle.dumps(task))
        self._deadline = time.monotonic() + self._job.timeout

    def poll(self, answered: set[Any]) -> None:
        """Read the actor's answers, and tell the backlog how its task ended."""
        try:
            if self._work in answered:
                content, self._work = ray.get(self._work), None
                if self.task is not None:
                    self.task = None
                    self._backlog.answer(self, *pickle.loads(content))
                    return
                self._failed_starts = 0
                self._listen()
            elif self._sign in answered:
                index, fraction = ray.get(self._sign)
                if index == self.task:
                    self._job.progress(index, fraction)
                self._listen()
        except RayError as error:
            self._lose(_cause(error))
        if self.task is not None and time.monotonic() > self._deadline:
            self._lose(
                f"the worker hung: no sign of life for {self._job.timeout:g} s (`run.timeout`)"
            )

    def _listen(self) -> None:
        """Keep one call open. It also fails, and so tells, when an idle actor dies."""
        self._sign = self.actor.next_sign.remote(min(_REPORT_SECONDS, self._job.timeout / 10))
        self._deadline = time.monotonic() + self._job.timeout

    def _lose(self, cause: str) -> None:
        self._failed_starts += not self.ready
        if self._failed_starts == _START_ATTEMPTS:
            raise UsageError(
                f"A Ray actor could not start: {cause.rstrip('.')}. Every node needs the same "
                "Python packages as this machine."
            )
        _stop([self])
        self._backlog.lose(self, cause)
        self.task = self.actor = self._work = self._sign = None


def _cause(error: RayError) -> str:
    """One line of Ray's account, which runs to many."""
    if isinstance(error, OutOfMemoryError):
        return "the worker was killed because its node ran out of memory"
    if isinstance(error, RayTaskError):
        return f"the worker failed: {type(error.cause).__name__}: {error.cause}"
    if getattr(error, "actor_init_failed", False):
        return f"the worker failed: {str(error).strip().splitlines()[-1]}"
    return (
        f"the worker died ({type(error).__name__}): it crashed, was killed, ran out of memory or "
        "lost its node"
    )


def _stop(slots: Sequence[_Slot]) -> None:
    """Give actors a moment to close their backends or kill their children, then kill them."""
    slots = [slot for slot in slots if slot.actor is not None]
    try:
        calls = [slot.actor.close.remote() for slot in slots if slot.ready and slot.task is None]
        calls += [slot.actor.kill_children.remote() for slot in slots if slot.task is not None]
        if calls:
            ray.wait(calls, num_returns=len(calls), timeout=_GRACE_SECONDS)
    finally:
        for slot in slots:
            ray.kill(slot.actor)
