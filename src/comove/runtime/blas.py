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


class _SerialBlas:
    """The setting is process-wide, so the first call in takes it and the last one out restores."""

    def __init__(self) -> None:
        self._saved: list[tuple[Any, int]] = []
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0

    def __enter__(self) -> None:
        libraries = _libraries()
        with self._lock:
            if not self._saved:
                self._saved = [(library, library.get_num_threads()) for library in libraries]
                for library in libraries:
                    library.set_num_threads(1)
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders = max(self._holders - 1, 0)
            if not self._holders:
                for library, threads in self._saved:
                    library.set_num_threads(threads)
                self._saved = []


serial_blas = _SerialBlas()
