"""The dense symmetric eigenproblem and triangular systems, with the GIL released.

SciPy's Python wrappers of LAPACK hold the GIL, which would stall every other thread and Ctrl-C,
so the routines are called through the pointers that SciPy exports for Cython.
"""

import ctypes
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from comove.runtime._threads import interruptibly


def largest_eigenpairs(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The ``count`` largest eigenvalues, or all there are, largest first, and their vectors."""
    solve = partial(_ascending, matrix, count)
    values, vectors = interruptibly(solve) if len(matrix) > 1000 else solve()
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _ascending(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    if len(matrix) > max(64, 4 * count):
        # The search for a subset can fail where eigenvalues repeat.
        with suppress(np.linalg.LinAlgError):
            return _subset(matrix, count)
    return np.linalg.eigh(matrix)


def _subset(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For a subset, dsyevr falls back on bisection; going through dstemr takes a third less."""
    n, a = len(matrix), np.array(matrix, np.float64, order="C")
    diagonal, below, tau, values = np.empty((4, n))
    vectors, found = np.empty((count, n)), np.zeros(1, np.intc)
    work, supports, integers = np.empty(64 * n + 4160), *np.empty((2, 10 * n), np.intc)
    _call("dsytrd", b"L", n, a, n, diagonal, below, tau, work, len(work))
    wanted = b"V", b"I", n, diagonal, below, 0.0, 0.0, n - count + 1, n
    results = found, values, vectors, n, count, supports
    _call("dstemr", *wanted, *results, 0, work, len(work), integers, len(integers))
    if found[0] != count:
        raise np.linalg.LinAlgError(f"LAPACK found {found[0]} of {count} eigenvalues")
    _call("dormtr", b"L", b"L", b"N", n, count, a, n, tau, vectors, n, work, len(work))
    return values[:count], vectors.T


def divide_by_root(rows: np.ndarray, root: np.ndarray) -> np.ndarray:
    """``rows @ inv(L).T``, where L is the lower triangle of ``root``."""
    result, root = np.array(rows, np.float64, order="C"), np.ascontiguousarray(root, np.float64)
    _call("dtrtrs", b"U", b"T", b"N", len(root), len(result), root, len(root), result, len(root))
    return result


def _call(name: str, *arguments: Any) -> None:
    """Call a routine with everything by reference, and its last argument, ``info``, added."""
    info = np.zeros(1, np.intc)
    held = [np.asarray(a, np.intc if isinstance(a, int) else None) for a in (*arguments, info)]
    _routine(name)(*(ctypes.c_void_p(array.ctypes.data) for array in held))
    if info[0]:
        raise np.linalg.LinAlgError(f"LAPACK's {name} failed with code {info[0]}")


@cache
def _routine(name: str) -> Any:
    from scipy import LowLevelCallable
    from scipy.linalg import cython_lapack

    routine = LowLevelCallable.from_cython(cython_lapack, name)
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address_of = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
    return ctypes.CFUNCTYPE(None)(address_of(routine.function, routine.signature.encode()))
