"""Bindings for the kernels in csrc/risk."""

from libc.stddef cimport ptrdiff_t

from comove.kernels._dispatch cimport active


cdef extern from "comove.h" nogil:
    ctypedef struct cm_kernels:
        void (*add_squares)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                            const double *, double *, double *) noexcept nogil
        void (*filter_variance)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                                const double *, const double *, const double *, double *,
                                double *) noexcept nogil


def add_squares(const double[:, ::1] values, const double[::1] limits, double[::1] sums,
                double[::1] counts, columns):
    cdef ptrdiff_t left = columns.start, right = columns.stop
    with nogil:
        (<const cm_kernels *>active()).add_squares(
            &values[0, 0], values.shape[0], values.shape[1], left, right, &limits[0], &sums[0],
            &counts[0])


def filter_variance(const double[:, ::1] values, const double[::1] rates,
                    const double[::1] weights, const double[::1] caps,
                    double[:, ::1] averages, double[:, ::1] forecasts, columns):
    cdef ptrdiff_t left = columns.start, right = columns.stop
    cdef double *out = NULL if forecasts is None else &forecasts[0, 0]
    with nogil:
        (<const cm_kernels *>active()).filter_variance(
            &values[0, 0], values.shape[0], values.shape[1], left, right, &rates[0], &weights[0],
            &caps[0], &averages[0, 0], out)
