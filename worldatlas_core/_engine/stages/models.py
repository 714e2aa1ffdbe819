"""Loads each backend once, closes it when the job ends, or keeps it for the next job."""

import functools
import gc
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import attrs

from ..._contract.components import settings_of
from ..._contract.errors import NotApplicable, SampleError, describe
from ..._contract.executors import Health
from ..._contract.stages import Backend
from ..._io.libraries import callers_card, empty_torch_cache
from ..._io.notices import log
from ..._io.plain_data import digest, to_json
from ..plans import EvidencePlan, identity
from ..workers import machine
from .fanout import Consumer, Frames

T = TypeVar("T")

_idle: dict[type[Backend[Any]], tuple[str, Backend[Any]]] = {}
"""The last loaded backend of each class, with its weights and settings, between jobs."""


def free_models() -> None:
    """Let go of the models that `score` keeps loaded from one call to the next."""
    classes = list(_idle)
    _idle.clear()
    gc.collect()
    empty_torch_cache()
    for cls in classes:
        cls.free_memory()


def in_turns(
    passes: Iterable[Sequence[tuple[T, Backend[Any]]]],
) -> Iterator[list[tuple[T, Backend[Any]]]]:
    """Split each pass over a video so that no backend is in it twice, and so in two threads.

    A lock would not do: the thread that waits for it would hold up the frames of all.
    """
    for work in passes:
        turns: dict[int, list[tuple[T, Backend[Any]]]] = {}
        uses: Counter[int] = Counter()
        for item in work:
            uses[id(item[1])] += 1
            turns.setdefault(uses[id(item[1])], []).append(item)
        yield from turns.values()


@attrs.define
class Models:
    """The backends that one worker has loaded."""

    _loaded: dict[str, tuple[str, Backend[Any]] | str] = attrs.Factory(dict)
    """By what their numbers depend on. Text says why one did not load."""
    _on_a_gpu: set[int] = attrs.Factory(set)
    _running: set[int] = attrs.Factory(set)
    _have_worked: set[int] = attrs.Factory(set)
    """Each of the three has the `id` of backends."""
    _problem: str | None = None

    def get(self, plan: EvidencePlan, notices: list[str]) -> Backend[Any]:
        """The loaded backend, or `SampleError`."""
        if plan.method not in self._loaded:
            try:
                self._loaded[plan.method] = self._load(plan)
            except Exception as error:
                self._loaded[plan.method] = describe(error)
                notices.append(f"{plan.backend.name} cannot run: {describe(error)}")
        entry = self._loaded[plan.method]
        if isinstance(entry, str):
            self._problem = entry
            raise SampleError(entry)
        return entry[1]

    def watch(self, backend: Backend[Any], consumer: Consumer[T]) -> Consumer[T]:
        """The same consumer, which notes when its backend runs and how it fares."""

        def watched(frames: Frames, check: Callable[[], None]) -> T:
            self._running.add(id(backend))
            try:
                result = consumer(frames, check)
            except Exception as error:
                if id(backend) not in self._on_a_gpu:  # On a CPU, no worker would do better.
                    self._have_worked.add(id(backend))
                elif not isinstance(error, NotApplicable):
                    self._problem = describe(error)
                raise
            finally:
                self._running.discard(id(backend))
            self._have_worked.add(id(backend))
            return result

        return watched

    def health(self) -> Health:
        problem, self._problem = self._problem, None
        entries = self._loaded.values()
        worked = [not isinstance(one, str) and id(one[1]) in self._have_worked for one in entries]
        return Health(problem, proven=bool(worked) and all(worked))

    @functools.cached_property
    def _card(self) -> str:
        """What `cuda` stands for. It is asked once, in the caller's thread or the worker's own."""
        return f"cuda:{callers_card() if machine.own_card is None else machine.own_card}"

    def _load(self, plan: EvidencePlan) -> tuple[str, Backend[Any]]:
        if plan.readiness is None:  # The job was prepared on another machine.
            here = plan.set_up()
            if here.problem or here.weights != plan.weights:
                differ = "this worker's weights differ from those the job started with"
                raise SampleError(here.problem or differ)
            plan = here
        assert plan.readiness is not None
        device = plan.readiness.device
        # The copy is loaded, so that the plan keeps neither the card's number nor the model.
        backend = plan.backend.on(self._card if device == "cuda" else device)
        settings = to_json(settings_of(backend, operational=True))
        key = digest([identity(backend), plan.weights, settings])
        in_use = [entry for entry in self._loaded.values() if not isinstance(entry, str)]
        kept = (entry for entry in [*in_use, _idle.pop(type(backend), None)] if entry)
        found = next((entry for entry in kept if entry[0] == key), None)
        del kept  # A model that does not fit this job must leave room for the one that does.
        if found is None:
            backend.load()
            found = key, backend
        if device != "cpu":
            self._on_a_gpu.add(id(found[1]))
        return found

    def close(self) -> None:
        entries = dict(entry for entry in self._loaded.values() if not isinstance(entry, str))
        self._loaded.clear()
        for key, backend in entries.items():
            if type(backend).close is Backend.close:
                if id(backend) not in self._running:  # After Ctrl-C, its thread may still be in it.
                    _idle[type(backend)] = key, backend
                continue
            try:
                backend.close()
            except Exception as error:
                log.warning("%s did not close: %s", backend.name, describe(error))
