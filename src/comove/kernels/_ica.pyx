"""Bindings for the kernels in csrc/ica."""

from cython cimport floating
from libc.stddef cimport ptrdiff_t

from comove.kernels._dispatch cimport active

cdef extern from "comove.h" nogil:
    enum: CM_MOMENT_PANEL, CM_SWEEP_BLOCK
    ctypedef struct cm_kernels:
        int (*add_moments)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                           const double *, ptrdiff_t, double *) noexcept nogil
        void (*finish_cumulants)(double *, ptrdiff_t, double) noexcept nogil
        double (*jacobi_sweep)(double *, ptrdiff_t, ptrdiff_t, double *, double, double,
                               ptrdiff_t, ptrdiff_t) noexcept nogil
        void (*pair_products_float)(const float *, ptrdiff_t, ptrdiff_t, float *) noexcept nogil
        void (*apply_triangles_float)(const float *, const float *, ptrdiff_t,
                                       float *) noexcept nogil
        void (*day_overlaps_float)(float *, ptrdiff_t, ptrdiff_t, ptrdiff_t, const float *,
                                    ptrdiff_t) noexcept nogil
        double (*pair_slopes_float)(const float *, ptrdiff_t, double *) noexcept nogil
        void (*pair_products_double)(const double *, ptrdiff_t, ptrdiff_t, double *) noexcept nogil
        void (*apply_triangles_double)(const double *, const double *, ptrdiff_t,
                                       double *) noexcept nogil
        void (*day_overlaps_double)(double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, const double *,
                                    ptrdiff_t) noexcept nogil
        double (*pair_slopes_double)(const double *, ptrdiff_t, double *) noexcept nogil
        void (*symmetrize_tensor)(float *, ptrdiff_t) noexcept nogil

MOMENT_PANEL = CM_MOMENT_PANEL
SWEEP_BLOCK = CM_SWEEP_BLOCK


cdef inline const cm_kernels *kernels() noexcept nogil:
    return <const cm_kernels *>active()


def add_moments(const double[:, :] x, const double[::1] mean, ptrdiff_t panel, double[:, ::1] sums):
    cdef int failed
    with nogil:
        failed = kernels().add_moments(&x[0, 0], x.strides[0] // 8, x.strides[1] // 8, x.shape[0],
                                       x.shape[1], &mean[0], panel, &sums[0, 0])
    if failed:
        raise MemoryError("no memory is left for a block of pair products")


def finish_cumulants(double[:, ::1] sums, ptrdiff_t n, double days):
    with nogil:
        kernels().finish_cumulants(&sums[0, 0], n, days)


def jacobi_sweep(double[:, ::1] stack, double[:, ::1] rotation, double least, double stretch,
                 ptrdiff_t first, ptrdiff_t count):
    cdef double largest
    with nogil:
        largest = kernels().jacobi_sweep(&stack[0, 0], rotation.shape[0], stack.shape[1],
                                         &rotation[0, 0], least, stretch, first, count)
    return largest


def pair_products(const floating[:, ::1] rows, floating[:, ::1] out):
    with nogil:
        if floating is float:
            kernels().pair_products_float(&rows[0, 0], rows.shape[0], rows.shape[1], &out[0, 0])
        else:
            kernels().pair_products_double(&rows[0, 0], rows.shape[0], rows.shape[1], &out[0, 0])


def apply_triangles(const floating[:, ::1] triangles, const floating[:, ::1] rows,
                    floating[:, ::1] out):
    with nogil:
        if floating is float:
            kernels().apply_triangles_float(&triangles[0, 0], &rows[0, 0], len(rows), &out[0, 0])
        else:
            kernels().apply_triangles_double(&triangles[0, 0], &rows[0, 0], len(rows), &out[0, 0])


def day_overlaps(floating[:, ::1] dots, ptrdiff_t first, const floating[::1] norms, ptrdiff_t n):
    with nogil:
        if floating is float:
            kernels().day_overlaps_float(&dots[0, 0], len(dots), len(norms), first, &norms[0], n)
        else:
            kernels().day_overlaps_double(&dots[0, 0], len(dots), len(norms), first, &norms[0], n)


def pair_slopes(const floating[:, ::1] overlaps, double[::1] slopes):
    cdef double worst
    with nogil:
        if floating is float:
            worst = kernels().pair_slopes_float(&overlaps[0, 0], len(overlaps), &slopes[0])
        else:
            worst = kernels().pair_slopes_double(&overlaps[0, 0], len(overlaps), &slopes[0])
    return worst


def symmetrize_tensor(float[:, ::1] tensor, ptrdiff_t n):
    with nogil:
        kernels().symmetrize_tensor(&tensor[0, 0], n)
