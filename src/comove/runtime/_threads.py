"""Threads that last for one call.

A pool that outlives its call hangs after ``fork``, so each call makes its own. Work is cut into
tasks without regard to the number of threads, so that results repeat to the last bit.
"""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def count_workers(workers: int | None) -> int:
    """The threads to use: as asked, or what CPU affinity and ``OMP_NUM_THREADS`` allow."""
    if workers is not None and workers != -1:
        return check_count(workers, "workers")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cores or 1, int(limit)) if limit.isdecimal() and int(limit) else cores or 1


def spans(length: int, most: int) -> list[slice]:
    """Cut ``range(length)`` into near-equal slices of at most ``most`` items."""
    count = -(-length // most)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


class Team:
    """The calling thread, and helpers that start when there is first work to share.

    Use it as a context manager. Ctrl-C or an error abandons the tasks that have not begun. The
    calling thread sees Ctrl-C only between kernel calls, so keep those short.
    """

    def __init__(self, workers: int | None = None) -> None:
        self._workers = workers if workers is None else count_workers(workers)
        self._helpers: list[threading.Thread] = []
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        for _helper in self._helpers:
            self._jobs.put(None)
        if kind is not KeyboardInterrupt:
            for helper in self._helpers:
                helper.join()

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], share: bool = True
    ) -> list[Result]:
        """``[task(item) for item in items]``, shared among the threads unless told not to."""
        if not share:
            return [task(item) for item in items]
        pending = list(enumerate(items))[::-1]
        if len(pending) > 1 and self._workers is None:
            self._workers = count_workers(None)
        helpers = min(self._workers or 1, len(pending)) - 1
        if helpers < 1:
            return [task(item) for _, item in reversed(pending)]

        results: list[Any] = [None] * len(pending)
        outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

        def drain() -> None:
            try:
                while True:
                    try:
                        position, item = pending.pop()
                    except IndexError:
                        return
                    results[position] = task(item)
            finally:
                pending.clear()

        def assist() -> None:
            try:
                drain()
                outcomes.put(None)
            except BaseException as error:
                outcomes.put(error)

        for _ in range(helpers):
            self._jobs.put(assist)
        while len(self._helpers) < helpers:
            limit = serial_blas if serial_blas.held else nullcontext()
            helper = threading.Thread(target=self._serve, args=[limit], name="comove", daemon=True)
            helper.start()
            self._helpers.append(helper)
        drain()
        for _ in range(helpers):
            if (error := outcomes.get()) is not None:
                raise error
        return results

    def _serve(self, limit: AbstractContextManager[None]) -> None:
        with limit:
            while (job := self._jobs.get()) is not None:
                job()


def interruptibly(call: Callable[[], Result]) -> Result:
    """``call()``, for one long library call that releases the GIL and cannot be cut into tasks.

    Ctrl-C returns at once, and leaves the call to finish unobserved.
    """
    outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

    def run() -> None:
        try:
            outcome.put((call(), None))
        except BaseException as error:
            outcome.put((None, error))

    threading.Thread(target=run, name="comove", daemon=True).start()
    result, error = outcome.get()
    if error is not None:
        raise error
    return result
