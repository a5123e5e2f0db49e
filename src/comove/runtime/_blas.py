"""Holding BLAS to one thread while comove computes.

BLAS rounds differently at different thread counts, and its spinning threads slow small products
down. comove shares large products among its own threads instead, in fixed pieces.
"""

import os
import threading
from functools import cache
from typing import Any


@cache
def _libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be found too.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(library: Any, threads: int) -> None:
    # Since threadpoolctl 3.8, the first thread to set OpenBLAS's limit owns it, and others are
    # ignored without a word. Ownership is dropped before and after, so that neither comove's
    # callers nor comove are shut out.
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(threads)
    release(force=True)


def _restore(saved: list[tuple[Any, int]]) -> None:
    while saved:
        _set_threads(*saved.pop())


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.depth = 0
        self.saved: list[tuple[Any, int]] = []


class _SerialBlas:
    """A re-entrant context manager.

    Most libraries have one limit for the process, which the last thread out restores. MKL and
    OpenMP builds have one for each thread, which that thread restores.
    """

    def __init__(self) -> None:
        self._mine = _ThreadState()
        self._shared: list[tuple[Any, int]] = []
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._holders = int(self.held)

    @property
    def held(self) -> bool:
        """Whether this thread is inside the context."""
        return self._mine.depth > 0

    def __enter__(self) -> None:
        if not self.held:
            libraries = _libraries()
            with self._lock:
                for library in libraries:
                    if (threads := library.get_num_threads()) != 1:
                        layer = getattr(library, "threading_layer", None)
                        local = library.internal_api == "mkl" or layer == "openmp"
                        (self._mine.saved if local else self._shared).append((library, threads))
                        _set_threads(library, 1)
                self._holders += 1
        self._mine.depth += 1

    def __exit__(self, *_: object) -> None:
        self._mine.depth -= 1
        if not self.held:
            with self._lock:
                self._holders -= 1
                _restore(self._mine.saved)
                if not self._holders:
                    _restore(self._shared)


serial_blas = _SerialBlas()
