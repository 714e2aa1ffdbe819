"""Hands a job's tasks to its executor, and passes on what comes back."""

from collections.abc import Generator, Iterator, Sequence

from ..._contract.executors import Executor, Job, Lost
from ..._io.notices import log
from ..._io.progress import Progress
from ..scorer import Outcome, Scorer, Task
from ..settings import Config


def run_tasks(
    executor: Executor, config: Config, scorer: Scorer, tasks: Sequence[Task], bar: Progress
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield each task's index and outcome as it comes. Closing this stops the workers."""
    job = Job(
        worker=scorer,
        tasks=tasks,
        workers=config.run.workers,
        timeout=config.run.timeout,
        progress=bar.advance,
    )
    told: set[str] = set()
    answers: Iterator[tuple[int, object]] = executor.run(job)
    try:
        for index, outcome in answers:
            if isinstance(outcome, Lost):
                outcome = Outcome(scorer.lost(tasks[index], outcome.cause))
            assert isinstance(outcome, Outcome)
            for notice in set(outcome.notices) - told:
                told.add(notice)
                log.warning("%s", notice)
            yield index, outcome
            bar.finish(index, reused=not (outcome.arrays or outcome.row.error))
    finally:
        if isinstance(answers, Generator):
            answers.close()
        scorer.close()
