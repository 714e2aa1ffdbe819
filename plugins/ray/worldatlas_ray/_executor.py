"""The executor `ray`, and its settings."""

from collections.abc import Iterator

import attrs
from attrs.validators import ge, optional

from worldatlas_core import Executor, Job


def _whole_or_a_share(_: object, __: object, gpus: float | None) -> None:
    if gpus is not None and not (0 <= gpus <= 1 or (gpus > 1 and gpus % 1 == 0)):
        raise ValueError("it must be a share of one GPU, from 0 to 1, or a whole number")


@attrs.frozen
class RayExecutor(Executor):
    """Scores in actors on a Ray cluster, and replaces one that dies or hangs."""

    name = "ray"
    remote = True

    ray_address: str | None = None
    ray_gpus: float | None = attrs.field(default=None, validator=_whole_or_a_share)
    ray_cpus: int | None = attrs.field(default=None, validator=optional(ge(1)))
    ray_wait: float = attrs.field(default=0.0, validator=ge(0))

    def run(self, job: Job) -> Iterator[tuple[int, object]]:
        if not job.tasks:
            return
        from ._connection import connected, live_nodes
        from ._pool import run_in_actors
        from ._sizing import size_pool

        with connected(self.ray_address):
            size = size_pool(
                job, live_nodes(), self.ray_cpus, self.ray_gpus, may_grow=self.ray_wait > 0
            )
            yield from run_in_actors(job, size, self.ray_wait)
