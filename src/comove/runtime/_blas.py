"""Holding BLAS to one thread while comove computes.

BLAS rounds differently at different thread counts, and its spinning threads slow small products
down. comove shares large products among its own threads instead, in fixed pieces.

MKL and OpenMP builds have a limit for each thread. The others have one for the whole process, which
the host may set too. A ``threadpool_limits`` that began during a fit would save comove's 1, and put
it back for good. So threadpoolctl's accessors are wrapped: while any thread holds the limit, the
others read and write the host's own setting, which takes effect when the last holder leaves.
"""

import os
import threading
from collections.abc import Callable
from typing import Any

import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be found too.
from threadpoolctl import LibController, ThreadpoolController


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.depth = 0
        self.saved: list[tuple[LibController, int]] = []


class _SerialBlas:
    """A re-entrant context manager, for any number of threads."""

    def __init__(self) -> None:
        self._mine = _ThreadState()
        self._lock = threading.RLock()
        self._holders: set[int] = set()
        self._host_limits: dict[str, int] = {}
        libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self._per_thread = [library for library in libraries if _is_per_thread(library)]
        self._shared = [library for library in libraries if not _is_per_thread(library)]
        self._accessors = {kind: self._intercept(kind) for kind in set(map(type, self._shared))}
        if hasattr(os, "register_at_fork"):
            # A fork waits for the lock, so that no child sees a change half made.
            os.register_at_fork(
                before=lambda: self._lock.acquire(),
                after_in_parent=lambda: self._lock.release(),
                after_in_child=self._forget_other_threads,
            )

    @property
    def held(self) -> bool:
        """Whether this thread is inside the context."""
        return self._mine.depth > 0

    def __enter__(self) -> None:
        self._mine.depth += 1
        if self._mine.depth == 1:
            try:
                self._limit()
            except BaseException:
                self.__exit__()
                raise

    def __exit__(self, *_: object) -> None:
        try:
            if self._mine.depth == 1:
                self._restore()
        finally:
            self._mine.depth -= 1

    def _limit(self) -> None:
        for library in self._per_thread:
            threads, before = library.get_num_threads(), library.set_num_threads(1)
            # MKL returns the thread's own limit, where 0 leaves it to follow the process's.
            self._mine.saved.append((library, before if library.internal_api == "mkl" else threads))
        with self._lock:
            self._holders.add(threading.get_ident())
            for library in self._shared if len(self._holders) == 1 else ():
                threads = self._read(library)
                self._host_limits.setdefault(library.filepath, threads)
                if threads != 1:
                    self._write(library, 1)

    def _restore(self) -> None:
        with self._lock:
            self._holders.discard(threading.get_ident())
            for library in () if self._holders else self._shared:
                if (threads := self._host_limits.get(library.filepath, 1)) != 1:
                    self._write(library, threads)
                self._host_limits.pop(library.filepath, None)
        while self._mine.saved:
            library, threads = self._mine.saved.pop()
            library.set_num_threads(threads)

    def _read(self, library: LibController) -> int:
        return self._accessors[type(library)][0](library)

    def _write(self, library: LibController, threads: int) -> None:
        # Since threadpoolctl 3.8, the first thread to set OpenBLAS's limit owns it, and others are
        # ignored without a word. Ownership is dropped before and after, so that neither comove's
        # callers nor comove are shut out.
        release = getattr(library, "clear_controlling_thread", lambda force: None)
        release(force=True)
        self._accessors[type(library)][1](library, threads)
        release(force=True)

    def _forget_other_threads(self) -> None:
        self._lock = threading.RLock()
        self._holders &= {threading.get_ident()}
        if self._host_limits and not self.held:
            with self:  # Leaving gives the child the host's setting.
                pass

    def _intercept(self, kind: Any) -> tuple[Callable[..., int], Callable[..., object]]:
        """Wrap a kind of controller's getter and setter, and return them as they were."""
        read, write = kind.get_num_threads, kind.set_num_threads

        def deferred(library: LibController) -> bool:
            return library.filepath in self._host_limits and not self.held

        def get_num_threads(library: LibController) -> int:
            with self._lock:
                return self._host_limits[library.filepath] if deferred(library) else read(library)

        def set_num_threads(library: LibController, num_threads: int) -> object:
            with self._lock:
                if not deferred(library):
                    return write(library, num_threads)
                self._host_limits[library.filepath] = num_threads
                return None

        kind.get_num_threads, kind.set_num_threads = get_num_threads, set_num_threads
        return read, write


def _is_per_thread(library: LibController) -> bool:
    openmp = library.internal_api == "openblas" and library.threading_layer == "openmp"
    # Microsoft's OpenMP has one limit for the process.
    return library.internal_api == "mkl" or (openmp and os.name != "nt")


serial_blas = _SerialBlas()
