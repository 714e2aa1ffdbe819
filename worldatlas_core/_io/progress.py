"""Shows on standard error how far a job has come and how long it has left."""

import datetime
import time
from typing import Self

from rich import progress

from .console import err, say

_LOG_SECONDS = 30.0


class Progress:
    """A bar on a terminal, and elsewhere a line now and then, which suits a cluster's logs."""

    def __init__(self, total: int, *, shown: bool) -> None:
        self._total = total
        self._done = 0
        self._reused = 0
        self._under_way: dict[int, float] = {}
        self._started = self._logged = time.monotonic()
        self._logs = shown and not err.is_terminal
        self._bar = progress.Progress(
            progress.TextColumn("Scoring"),
            progress.BarColumn(),
            progress.TextColumn("{task.description}"),
            console=err,
            transient=True,
            redirect_stdout=False,
            disable=not (shown and err.is_terminal),
        )
        self._task = self._bar.add_task(f"0/{total}", total=total)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if self._logs:
            elapsed = _clock(time.monotonic() - self._started)
            say(f"Scored {self._done}/{self._total} in {elapsed}", console=err)

    def advance(self, index: int, fraction: float) -> None:
        """Never step back, as a backend does when it goes over its frames a second time."""
        self._under_way[index] = max(fraction, self._under_way.get(index, 0.0))
        self._show()

    def finish(self, index: int, *, reused: bool) -> None:
        self._under_way.pop(index, None)
        self._done += 1
        self._reused += reused
        self._show()

    def _show(self) -> None:
        now = time.monotonic()
        completed = self._done + sum(list(self._under_way.values()))
        status = f"{self._done}/{self._total} ({completed / self._total:.0%})"
        if (worked := completed - self._reused) > 0.01:  # Reused rows took no time.
            status += f", {_clock((now - self._started) / worked * (self._total - completed))} left"
        self._bar.update(self._task, completed=completed, description=status)
        if self._logs and now - self._logged >= _LOG_SECONDS:
            self._logged = now
            say(f"Scoring {status}", console=err)


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
