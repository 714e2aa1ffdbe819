"""Feeds one pass over a video to several consumers at once, holding only a few frames."""

import contextlib
import itertools
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Generic, TypeAlias, TypeVar

from ..._contract.samples import Frame

T = TypeVar("T")

Frames: TypeAlias = Generator[Frame, None, None]
Consumer: TypeAlias = Callable[[Frames, Callable[[], None]], T]
"""Is given the frames, and a function to call now and then that raises if it should stop."""

_BUFFER_BYTES = 12 * 2**20
_GRACE_SECONDS = 2.0


class _Stopped(BaseException):
    """Unwinds a consumer, past its `except Exception`, when its result is no longer wanted."""


class _Lane(threading.Thread, Generic[T]):
    outcome: T | BaseException

    def __init__(self, consumer: Consumer[T], depth: int, turns: threading.Semaphore) -> None:
        super().__init__(daemon=True)
        self._consumer = consumer
        self._queue: queue.Queue[Frame | None] = queue.Queue(depth)
        self._turns = turns
        self._listening = True
        self._stopping = False

    def run(self) -> None:
        with self._turns:
            try:
                self.outcome = self._consumer(self._frames(), self._check)
            except BaseException as error:
                self.outcome = error
            finally:
                self._hang_up()

    def _frames(self) -> Frames:
        try:
            while True:
                self._turns.release()  # Let another lane work while this one waits.
                frame = self._queue.get()
                self._turns.acquire()
                self._check()
                if frame is None:
                    return
                yield frame
        finally:
            self._hang_up()

    def _check(self) -> None:
        if self._stopping:
            raise _Stopped

    def _hang_up(self) -> None:
        """Take no more frames. Emptying the queue frees the decoder if it is waiting for room."""
        self._listening = False
        with contextlib.suppress(queue.Empty):
            while True:
                self._queue.get_nowait()

    def offer(self, frame: Frame | None) -> None:
        if self._listening:
            self._queue.put(frame)

    def stop(self) -> None:
        self._stopping = True
        with contextlib.suppress(queue.Full):
            self._queue.put_nowait(None)


def fan_out(
    frames: Iterable[Frame], consumers: Sequence[Consumer[T]], threads: int
) -> list[T | BaseException]:
    """Return each consumer's value or error. An error in `frames` stops all, and is raised.

    At most `threads` consumers work at a time, while this thread decodes ahead of them.
    """
    remaining = iter(frames)
    first = list(itertools.islice(remaining, 2))  # A video that is too short fails here.
    depth = max(2, _BUFFER_BYTES // max(1, first[0].nbytes))
    turns = threading.Semaphore(threads)
    lanes = [_Lane(consumer, depth, turns) for consumer in consumers]
    for lane in lanes:
        lane.start()
    try:
        for frame in itertools.chain(first, remaining, [None]):
            for lane in lanes:
                lane.offer(frame)
        for lane in lanes:
            lane.join()
    except BaseException as error:
        for lane in lanes:
            lane.stop()
        for lane in lanes:
            # After a bad video the backends are used again, so they must be idle first.
            lane.join(None if isinstance(error, Exception) else _GRACE_SECONDS / len(lanes))
        raise
    return [lane.outcome for lane in lanes]
