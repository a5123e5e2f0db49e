"""Bindings for the kernels in csrc/panel."""

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t

from comove.kernels._dispatch cimport active

cdef extern from "comove.h" nogil:
    ctypedef struct cm_kernels:
        void (*gather_series)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                              double *, ptrdiff_t) noexcept nogil
        void (*standardize_series)(double *, ptrdiff_t, double *) noexcept nogil
        void (*permute_rows)(double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, int64_t *) noexcept nogil


def standardize(const double[:, :] x, double[:, ::1] series, double[:, ::1] statistics):
    cdef const cm_kernels *kernels = <const cm_kernels *>active()
    cdef ptrdiff_t days = x.shape[0], i
    with nogil:
        kernels.gather_series(&x[0, 0], x.strides[0] // 8, x.strides[1] // 8, days, x.shape[1],
                              &series[0, 0], days)
        for i in range(x.shape[1]):
            kernels.standardize_series(&series[i, 0], days, &statistics[i, 0])


def permute_rows(double[:, :] rows, int64_t[::1] order):
    with nogil:
        (<const cm_kernels *>active()).permute_rows(
            &rows[0, 0], rows.shape[0], rows.shape[1], rows.strides[0] // 8, &order[0])
