"""Loads each backend once, closes it when the job ends, or keeps it for the next job."""

import functools
import gc
from typing import Any

import attrs

from ..._contract.components import settings_of
from ..._contract.errors import SampleError, describe
from ..._contract.stages import Backend
from ..._io.libraries import callers_card, empty_torch_cache
from ..._io.notices import log
from ..._io.plain_data import digest, to_json
from ..plans import EvidencePlan, identity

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


@attrs.define
class Models:
    """The backends that one worker has loaded."""

    _loaded: dict[str, tuple[str, Backend[Any]] | str] = attrs.Factory(dict)
    """By what their numbers depend on. Text says why one did not load."""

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
            raise SampleError(entry)
        return entry[1]

    @functools.cached_property
    def _card(self) -> str:
        """What `cuda` stands for. It is asked once, in the caller's thread or the worker's own."""
        return f"cuda:{callers_card()}"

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
        if found := next((entry for entry in kept if entry[0] == key), None):
            return found
        del kept  # A model that does not fit this job must leave room for the one that does.
        backend.load()
        return key, backend

    def close(self) -> None:
        entries = dict(entry for entry in self._loaded.values() if not isinstance(entry, str))
        self._loaded.clear()
        for key, backend in entries.items():
            if type(backend).close is Backend.close:
                _idle[type(backend)] = key, backend
                continue
            try:
                backend.close()
            except Exception as error:
                log.warning("%s did not close: %s", backend.name, describe(error))
