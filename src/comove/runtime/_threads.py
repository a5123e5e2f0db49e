"""Threads that last for one call, and stop with it.

A pool that outlives its call hangs after ``fork``, so each call makes its own. Work is cut into
tasks without regard to the number of threads, so that results repeat to the last bit.
"""

import math
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

import psutil

from comove.runtime._blas import serial_blas
from comove.runtime._cancel import CancelScope, checkpoint
from comove.runtime._cgroup import cpu_quota
from comove.runtime._checks import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# On Windows, Ctrl-C cannot break into a wait, so none lasts longer than this many seconds.
_LONGEST_WAIT = 0.1


def count_workers(workers: int | None) -> int:
    """The threads to use: as asked, or what affinity, a quota and ``OMP_NUM_THREADS`` allow."""
    if workers is not None and workers != -1:
        return check_count(workers, "workers")
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = len(psutil.Process().cpu_affinity()) if psutil.WINDOWS else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    asked = int(limit) if limit.isdecimal() else 0
    return math.ceil(min(cores, cpu_quota(), asked or cores))


def spans(length: int, most: int) -> list[slice]:
    """Cut ``range(length)`` into near-equal slices of at most ``most`` items."""
    count = -(-length // most)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


class _Pool:
    """Helper threads, started on demand, and the queue of jobs that they serve."""

    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def offer(self, job: Callable[[], None], copies: int) -> None:
        for _ in range(copies):
            # The caller's context holds its NumPy error settings.
            self._jobs.put(partial(copy_context().run, job))
        while len(self._threads) < copies:
            self._threads.append(threading.Thread(target=self._serve, name="comove", daemon=True))
            self._threads[-1].start()

    def close(self, wait: bool) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            while wait and thread.is_alive():
                thread.join(_LONGEST_WAIT)

    def _serve(self) -> None:
        while (job := self._jobs.get()) is not None:
            job()


class _Open(threading.local):
    pool: _Pool | None = None


_open = _Open()


class Team(CancelScope):
    """The calling thread, and helpers that start when there is first work to share.

    Use it as a context manager. Ctrl-C or an error abandons the tasks that have not begun, and
    those that have at their next checkpoint. There is one before every task, so keep tasks short.
    A team that opens within another on the same thread borrows its helpers.

    Unlike a ``ThreadPoolExecutor``, it lets the caller work, and wakes a thread once for all tasks.
    """

    def __init__(self, workers: int | None = None) -> None:
        super().__init__()
        self._workers = workers if workers is None else count_workers(workers)
        self._borrows = _open.pool is not None
        self._pool = _open.pool or _Pool()

    def __enter__(self) -> Self:
        _open.pool = self._pool
        return self

    def __exit__(self, kind: object = None, *_: object) -> None:
        super().__exit__()
        if not self._borrows:
            _open.pool = None
            self._pool.close(wait=kind is not KeyboardInterrupt)

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], share: bool = True
    ) -> list[Result]:
        """``[task(item) for item in items]``, shared among the threads unless told not to."""
        pending = list(enumerate(items))[::-1]
        results: list[Any] = [None] * len(pending)

        def drain() -> None:
            try:
                while True:
                    try:
                        position, item = pending.pop()
                    except IndexError:
                        return
                    checkpoint()
                    results[position] = task(item)
            finally:
                pending.clear()

        if share and len(pending) > 1:
            self._workers = self._workers or count_workers(None)
            self._with_helpers(drain, min(self._workers, len(pending)) - 1)
        else:
            drain()
        return results

    def _with_helpers(self, work: Callable[[], None], helpers: int) -> None:
        outcomes: SimpleQueue[BaseException | None] = SimpleQueue()
        # Some BLAS builds have a limit for each thread, which a new thread does not inherit.
        limit = serial_blas if serial_blas.held else nullcontext()
        places = iter(range(helpers))

        def assist() -> None:
            if next(places, None) is None:
                return
            try:
                with limit:
                    self.run(work)
                outcomes.put(None)
            except BaseException as error:
                outcomes.put(error)

        self._pool.offer(assist, helpers)
        work()
        # A helper that has not come by now is not waited for.
        for _ in range(helpers - sum(1 for _ in places)):
            if (error := _wait(outcomes)) is not None:
                raise error


def _wait(queue: SimpleQueue[Item]) -> Item:
    while True:
        with suppress(Empty):
            return queue.get(timeout=_LONGEST_WAIT)
        checkpoint()
