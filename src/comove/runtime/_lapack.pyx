"""SciPy's LAPACK, with the GIL released and large jobs cut into steps.

SciPy's Python wrappers hold the GIL, which would stall every other thread, and one call on a large
matrix would be deaf to Ctrl-C for minutes. LAPACK is column-major: it sees each array transposed.
"""

from scipy.linalg cimport cython_blas as blas
from scipy.linalg cimport cython_lapack as lapack

import numpy as np

from comove.runtime._blas import serial_blas
from comove.runtime._cancel import checkpoint
from comove.runtime._memory import require_memory
from comove.runtime._threads import spans

# The largest orders that one call finishes in about a tenth of a second.
cdef int WHOLE_TRIDIAGONAL = 1200, WHOLE_CHOLESKY = 2600
cdef double ONE = 1, MINUS_ONE = -1


def largest_eigenpairs(matrix, count):
    cdef int n = len(matrix), wanted = min(count, n)
    require_memory(8.0 * n * (n + 8 * min(wanted, n // 4)), f"An eigenproblem of order {n:,}")
    with serial_blas:
        reflectors, diagonal, below, tau = _tridiagonalize(matrix)
        found = _some_eigenpairs(diagonal, below, wanted) if n > max(40, 4 * wanted) else None
        values, vectors = found or _all_eigenpairs(diagonal, below)
        vectors = vectors[len(vectors) - wanted :]
        for part in spans(wanted, max(32, int(4e9 / n / n))):
            checkpoint()
            _back_transform(reflectors, tau, vectors[part])
    return values[::-1][:wanted], vectors[::-1].copy().T


def eigenvalues(matrix):
    cdef int n = len(matrix), info
    require_memory(8.0 * n * n, f"An eigenproblem of order {n:,}")
    with serial_blas:
        _, values, below, _ = _tridiagonalize(matrix)
    cdef double[::1] d = values, e = below
    with nogil:
        lapack.dsterf(&n, &d[0], &e[0], &info)
    _check("dsterf", info)
    return values[::-1]


def cholesky(double[:, ::1] a):
    cdef int n = a.shape[0], first = 0, size, rest, info = 0
    with serial_blas:
        while first < n and not info:
            checkpoint()
            size = n - first if n - first <= WHOLE_CHOLESKY else 128
            rest = n - first - size
            with nogil:
                lapack.dpotrf("U", &size, &a[first, first], &n, &info)
                if rest and not info:
                    blas.dtrsm("L", "U", "T", "N", &size, &rest, &ONE, &a[first, first], &n,
                               &a[first + size, first], &n)
                    blas.dsyrk("U", "T", &rest, &size, &MINUS_ONE, &a[first + size, first], &n,
                               &ONE, &a[first + size, first + size], &n)
            first += size
    # OpenBLAS takes a NaN for a positive pivot.
    if info or not np.isfinite(np.diagonal(a)).all():
        raise np.linalg.LinAlgError("Matrix is not positive definite")


def solve_triangular(const double[:, ::1] lower, double[:, ::1] rows):
    cdef int n = lower.shape[0], count = rows.shape[0]
    with nogil:
        blas.dtrsm("L", "U", "T", "N", &n, &count, &ONE, <double *>&lower[0, 0], &n,
                   &rows[0, 0], &n)


def lower_gram(const double[:, :] rows):
    # NumPy would go on to mirror the triangle, which for 500 rows costs as much as 100 columns.
    cdef int n = rows.shape[0], length = rows.shape[1]
    cdef bint by_row = rows.strides[1] == 8
    cdef int stride = max(rows.strides[0] // 8, length) if by_row else rows.strides[1] // 8
    cdef char form = b"T" if by_row else b"N"
    result = np.zeros((n, n))
    cdef double[:, ::1] c = result
    with nogil:
        blas.dsyrk("U", &form, &n, &length, &ONE, <double *>&rows[0, 0], &stride, &ONE,
                   &c[0, 0], &n)
    return result


cdef _tridiagonalize(matrix):
    """What dsytrd gives. A large matrix goes through its loop over panels here."""
    reflectors = np.array(matrix, np.float64, order="C")
    cdef int n = len(reflectors), panel = 32, first = 0, order, rest, room = panel * n, info, j
    diagonal, below, scalars = np.zeros((3, n))
    cdef double[:, ::1] a = reflectors
    cdef double[::1] d = diagonal, e = below, tau = scalars, work = np.empty(room)
    while n - first > WHOLE_TRIDIAGONAL:
        checkpoint()
        order, rest = n - first, n - first - panel
        with nogil:
            lapack.dlatrd("L", &order, &panel, &a[first, first], &n, &e[first], &tau[first],
                          &work[0], &n)
            blas.dsyr2k("L", "N", &rest, &panel, &MINUS_ONE, &a[first, first + panel], &n,
                        &work[panel], &n, &ONE, &a[first + panel, first + panel], &n)
            for j in range(first, first + panel):
                d[j] = a[j, j]
        first += panel
    order = n - first
    with nogil:
        lapack.dsytrd("L", &order, &a[first, first], &n, &d[first], &e[first], &tau[first],
                      &work[0], &room, &info)
    _check("dsytrd", info)
    return reflectors, diagonal, below, scalars


cdef _some_eigenpairs(diagonal, below, int count):
    """A tridiagonal matrix's largest, rising. None if dstemr fails, as it can on repeated ones."""
    cdef int n = len(diagonal), first = n - count + 1, reals = 18 * n, wholes = 10 * n, found, info
    cdef bint relative = False
    cdef double unused = 0
    values, vectors = np.empty(n), np.empty((count, n))
    cdef double[::1] d = diagonal.copy(), e = below.copy(), w = values, work = np.empty(reals)
    cdef double[:, ::1] z = vectors
    cdef int[::1] supports = np.empty(2 * n, np.intc), iwork = np.empty(wholes, np.intc)
    with nogil:
        lapack.dstemr("V", "I", &n, &d[0], &e[0], &unused, &unused, &first, &n, &found, &w[0],
                      &z[0, 0], &n, &count, &supports[0], &relative, &work[0], &reals, &iwork[0],
                      &wholes, &info)
    return None if info or found != count else (values[:count], vectors)


cdef _all_eigenpairs(diagonal, below):
    """All of a tridiagonal matrix's, rising, by divide and conquer."""
    cdef int n = len(diagonal), reals = (len(diagonal) + 2) ** 2, wholes = 3 + 5 * n, info
    vectors = np.empty((n, n))
    cdef double[::1] d = diagonal, e = below, work = np.empty(reals)
    cdef double[:, ::1] z = vectors
    cdef int[::1] iwork = np.empty(wholes, np.intc)
    with nogil:
        lapack.dstedc("I", &n, &d[0], &e[0], &z[0, 0], &n, &work[0], &reals, &iwork[0], &wholes,
                      &info)
    _check("dstedc", info)
    return diagonal, vectors


cdef _back_transform(double[:, ::1] reflectors, double[::1] tau, double[:, ::1] vectors):
    cdef int n = vectors.shape[1], count = vectors.shape[0], room = 64 * (count + 65), info
    cdef double[::1] work = np.empty(room)
    with nogil:
        lapack.dormtr("L", "L", "N", &n, &count, &reflectors[0, 0], &n, &tau[0], &vectors[0, 0],
                      &n, &work[0], &room, &info)
    _check("dormtr", info)


cdef _check(routine, int info):
    if info:
        raise np.linalg.LinAlgError(f"LAPACK's {routine} failed with code {info}")
