"""Bindings for the kernels in csrc/graph. Python checks the arguments."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from comove.kernels._dispatch cimport active

import numpy as np

from comove.runtime._cancel import checkpoint

cdef extern from "comove.h" nogil:
    enum: CM_LANCZOS_BLOCK, CM_NO_MEMORY
    ptrdiff_t CM_RANK_SCRATCH(ptrdiff_t)
    ctypedef struct cm_csr:
        ptrdiff_t rows
        int64_t *starts
        int32_t *columns
        double *weights
    ctypedef struct cm_interrupt:
        int (*ask)(void *) noexcept nogil
        void *context
    ctypedef struct cm_kernels:
        void (*gather_series)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                              double *, ptrdiff_t) noexcept nogil
        int (*rank_series)(double *, ptrdiff_t, int, double *) noexcept nogil
        double (*kth_largest)(const double *, ptrdiff_t, ptrdiff_t, double *) noexcept nogil
        double (*measure_asymmetry)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                                    double *) noexcept nogil
        int64_t (*mark_above)(const double *, ptrdiff_t, ptrdiff_t, double, const double *,
                              uint64_t *) noexcept nogil
        void (*gather_marked)(const double *, ptrdiff_t, const uint64_t *, int32_t, int32_t *,
                              double *) noexcept nogil
        ptrdiff_t (*copy_not_above)(const double *, ptrdiff_t, double, double *) noexcept nogil
        void (*prune_strip)(cm_csr, ptrdiff_t, const double *, int64_t *) noexcept nogil
        void (*mirror_strip)(cm_csr, ptrdiff_t, cm_csr, int64_t *) noexcept nogil
        void (*finish_partials)(double *, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                                const double *) noexcept nogil
        void (*apply_factor)(const double *, ptrdiff_t, ptrdiff_t, const double *, double *,
                             ptrdiff_t, double *) noexcept nogil
        void (*apply_symmetric)(const double *, ptrdiff_t, const double *, int,
                                double *) noexcept nogil
        double (*extend_basis)(double *, ptrdiff_t, ptrdiff_t, const double *, ptrdiff_t,
                               double *, ptrdiff_t) noexcept nogil
        void (*isolate_groups)(cm_csr, const int32_t *, double *, cm_csr) noexcept nogil
        int (*is_tidy_graph)(cm_csr, ptrdiff_t, ptrdiff_t, int64_t *) noexcept nogil
        double (*measure_modularity)(cm_csr, const int32_t *, double, double *) noexcept nogil
        int (*run_louvain)(cm_csr, double, uint64_t, int, cm_interrupt, int32_t *,
                           double *) noexcept nogil

LANCZOS_BLOCK = CM_LANCZOS_BLOCK


cdef inline const cm_kernels *kernels() noexcept nogil:
    return <const cm_kernels *>active()


cdef class Rows:
    """CSR arrays, held in the form that the kernels take."""

    cdef readonly object starts, columns, weights
    cdef cm_csr csr

    def __init__(self, starts, columns, weights):
        self.starts = np.ascontiguousarray(starts, np.int64)
        self.columns = np.ascontiguousarray(columns, np.int32)
        self.weights = np.ascontiguousarray(weights, np.float64)
        cdef const int64_t[::1] s = self.starts
        cdef const int32_t[::1] c = self.columns
        cdef const double[::1] w = self.weights
        self.csr = cm_csr(s.shape[0] - 1, <int64_t *>&s[0], <int32_t *>&c[0], <double *>&w[0])


def rank(const double[:, :] x, const int64_t[::1] rows, bint standardize, double[:, ::1] out):
    """Ranks column i of x into row rows[i] of out. Returns whether x was finite."""
    cdef bint finite = True
    cdef ptrdiff_t days = x.shape[0], stocks = x.shape[1], first, count, i
    # A row-major panel is read a cache line of stocks at a time.
    cdef ptrdiff_t batch = 1 if x.strides[0] == 8 else min(8, stocks)
    cdef double[:, ::1] series = np.empty((batch, days))
    cdef double[::1] scratch = np.empty(CM_RANK_SCRATCH(days))
    with nogil:
        first = 0
        while first < stocks:
            count = min(batch, stocks - first)
            kernels().gather_series(&x[0, first], x.strides[0] // 8, x.strides[1] // 8, days,
                                    count, &series[0, 0], days)
            for i in range(count):
                finite &= kernels().rank_series(&series[i, 0], days, standardize, &scratch[0])
                memcpy(&out[rows[first + i], 0], &series[i, 0], 8 * days)
            first += count
    return finite


def kth_in_rows(const double[:, ::1] tile, ptrdiff_t diagonal, ptrdiff_t k, double[::1] out):
    """Each row's k-th largest entry. Row i leaves out column diagonal + i, unless diagonal < 0."""
    cdef ptrdiff_t width = tile.shape[1], count = width - (diagonal >= 0), i
    cdef double[::1] scratch = np.empty(2 * width)
    cdef double *row = &scratch[count]
    with nogil:
        for i in range(tile.shape[0]):
            memcpy(row, &tile[i, 0], 8 * count)
            if 0 <= diagonal and diagonal + i < count:
                row[diagonal + i] = tile[i, count]
            out[i] = kernels().kth_largest(row, count, k, &scratch[0])


def kth_in_sparse_rows(Rows graph, ptrdiff_t first, ptrdiff_t k, double[::1] out):
    """The k-th largest entry of each row from first on. A shorter row leaves out as it is."""
    cdef int64_t *starts = graph.csr.starts + first
    cdef double[::1] scratch = np.empty(2 * graph.csr.rows)
    cdef ptrdiff_t i
    with nogil:
        for i in range(out.shape[0]):
            if starts[i + 1] - starts[i] > k:
                out[i] = kernels().kth_largest(graph.csr.weights + starts[i],
                                               starts[i + 1] - starts[i], k, &scratch[0])


def asymmetry(const double[:, ::1] matrix, ptrdiff_t first, ptrdiff_t last):
    cdef double gap, peak
    with nogil:
        gap = kernels().measure_asymmetry(&matrix[0, 0], matrix.shape[0], first, last, &peak)
    return gap, peak


def mirror_upper(double[:, ::1] matrix, ptrdiff_t first, ptrdiff_t last):
    """Copies rows first up to last of the upper triangle across the diagonal."""
    cdef ptrdiff_t i, j
    with nogil:
        for j in range(first + 1, matrix.shape[0]):
            for i in range(first, min(j, last)):
                matrix[j, i] = matrix[i, j]


def collect(const double[:, :] strip, const double[::1] bars, ptrdiff_t origin):
    """The entries of matrix[origin:origin + len(strip), origin:] right of the diagonal and above
    the bar of their row or their column."""
    cdef ptrdiff_t rows = strip.shape[0], width = strip.shape[1], i
    cdef uint64_t[:, ::1] marks = np.empty((rows, (width + 63) // 64), np.uint64)
    all_starts = np.zeros(rows + 1, np.int64)
    cdef int64_t[::1] starts = all_starts
    with nogil:
        for i in range(rows):
            starts[i + 1] = starts[i] + kernels().mark_above(
                &strip[i, 0], i + 1, width, bars[origin + i], &bars[origin], &marks[i, 0])
    cdef Rows found = Rows(all_starts, np.empty(starts[rows], np.int32), np.empty(starts[rows]))
    with nogil:
        for i in range(rows):
            kernels().gather_marked(&strip[i, 0], width, &marks[i, 0], <int32_t>origin,
                                    found.csr.columns + starts[i], found.csr.weights + starts[i])
    return found


def copy_not_above(const double[::1] values, double ceiling, double[::1] kept):
    cdef ptrdiff_t count
    with nogil:
        count = kernels().copy_not_above(&values[0], values.shape[0], ceiling, &kept[0])
    return count


def prune(Rows strip, ptrdiff_t origin, const double[::1] cutoffs, int64_t[::1] degrees):
    with nogil:
        kernels().prune_strip(strip.csr, origin, &cutoffs[0], &degrees[0])


def mirror(Rows strip, ptrdiff_t origin, Rows graph, int64_t[::1] cursors):
    with nogil:
        kernels().mirror_strip(strip.csr, origin, graph.csr, &cursors[0])


def finish_partials(double[:, ::1] matrix, ptrdiff_t first, ptrdiff_t last,
                    const double[::1] scale):
    with nogil:
        kernels().finish_partials(&matrix[0, 0], matrix.shape[0], first, last, &scale[0])


def apply_factor(const double[:, ::1] rows, const double[:, ::1] vectors, double[:, :] dots,
                 double[:, ::1] images):
    with nogil:
        kernels().apply_factor(&rows[0, 0], rows.shape[0], rows.shape[1], &vectors[0, 0],
                               &dots[0, 0], dots.strides[0] // 8, &images[0, 0])


def apply_symmetric(const double[:, ::1] matrix, const double[:, ::1] vectors, bint upward,
                    double[:, ::1] images):
    with nogil:
        kernels().apply_symmetric(&matrix[0, 0], matrix.shape[0], &vectors[0, 0], upward,
                                  &images[0, 0])


def extend_basis(double[:, ::1] basis, ptrdiff_t known, const double[:, :, ::1] parts,
                 double[:, ::1] coefficients):
    cdef double growth
    with nogil:
        growth = kernels().extend_basis(&basis[0, 0], known, basis.shape[1], &parts[0, 0, 0],
                                        parts.shape[0], &coefficients[0, 0], coefficients.shape[1])
    return growth


def isolate_groups(Rows graph, const int32_t[::1] labels):
    cdef double[::1] totals = np.empty(graph.csr.rows)
    cdef Rows inner = Rows(*map(np.empty_like, (graph.starts, graph.columns, graph.weights)))
    with nogil:
        kernels().isolate_groups(graph.csr, &labels[0], &totals[0], inner.csr)
    return inner


def is_tidy(Rows graph, ptrdiff_t first, ptrdiff_t last, int64_t[::1] cursors):
    cdef bint tidy
    with nogil:
        tidy = kernels().is_tidy_graph(graph.csr, first, last, &cursors[0])
    return tidy


def modularity(Rows graph, const int32_t[::1] labels, double resolution):
    cdef double[::1] totals = np.empty(graph.csr.rows)
    cdef double found
    with nogil:
        found = kernels().measure_modularity(graph.csr, &labels[0], resolution, &totals[0])
    return found


cdef int should_stop(void *errors) noexcept with gil:
    try:
        PyErr_CheckSignals()
        checkpoint()
    except BaseException as error:
        (<list>errors).append(error)
        return True
    return False


def louvain(Rows graph, double resolution, uint64_t seed, bint polish):
    """One run's modularity and labels. Ctrl-C, or the end of its caller's call, cuts it short."""
    stops = []
    found = np.empty(graph.csr.rows, np.int32)
    cdef int32_t[::1] labels = found
    cdef cm_interrupt interrupt = cm_interrupt(should_stop, <void *>stops)
    cdef double score = 0
    cdef int status
    with nogil:
        status = kernels().run_louvain(graph.csr, resolution, seed, polish, interrupt, &labels[0],
                                       &score)
    if status == CM_NO_MEMORY:
        raise MemoryError(f"Louvain ran out of memory on a graph of {graph.csr.rows:,} nodes")
    if status:
        raise stops[0]
    return score, found
