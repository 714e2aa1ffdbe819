"""Run WorldAtlas metrics on a Ray cluster."""

from worldatlas_core import Executor, hookimpl

from ._executor import RayExecutor

worldatlas_hook_version = 1


@hookimpl
def worldatlas_executors() -> list[type[Executor]]:
    return [RayExecutor]


__all__ = ["worldatlas_executors", "worldatlas_hook_version"]
