"""Bindings for the kernels in csrc/ica."""

from cython cimport floating
from libc.stddef cimport ptrdiff_t

from comove.kernels._dispatch cimport active

cdef extern from "comove.h" nogil:
    enum: CM_MOMENT_PANEL, CM_SWEEP_BLOCK
    ctypedef struct cm_kernels:
        int (*add_moments)(const double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, ptrdiff_t,
                           const double *, ptrdiff_t, double *) noexcept nogil
        void (*finish_cumulants)(double *, ptrdiff_t, double, ptrdiff_t, ptrdiff_t) noexcept nogil
        double (*jacobi_sweep)(double *, ptrdiff_t, ptrdiff_t, double *, double, double,
                               ptrdiff_t, ptrdiff_t) noexcept nogil
        void (*pair_products_float)(const float *, ptrdiff_t, ptrdiff_t, float *) noexcept nogil
        void (*apply_triangles_float)(const float *, const float *, ptrdiff_t,
                                       float *) noexcept nogil
        void (*day_overlaps_float)(float *, ptrdiff_t, ptrdiff_t, ptrdiff_t, const float *,
                                    ptrdiff_t) noexcept nogil
        double (*pair_slopes_float)(const float *, ptrdiff_t, float *) noexcept nogil
        void (*pair_products_double)(const double *, ptrdiff_t, ptrdiff_t, double *) noexcept nogil
        void (*apply_triangles_double)(const double *, const double *, ptrdiff_t,
                                       double *) noexcept nogil
        void (*day_overlaps_double)(double *, ptrdiff_t, ptrdiff_t, ptrdiff_t, const double *,
                                    ptrdiff_t) noexcept nogil
        double (*pair_slopes_double)(const double *, ptrdiff_t, float *) noexcept nogil
        void (*weigh_cubes)(const float *, const float *, const float *, ptrdiff_t, ptrdiff_t,
                            float *) noexcept nogil
        double (*orient_series)(double *, ptrdiff_t) noexcept nogil
        int (*newton_step)(const float *, const float *, const float *, const float *,
                           const float *, ptrdiff_t, double, double, float *) noexcept nogil
        int (*turn_change)(const float *, const float *, ptrdiff_t, float *) noexcept nogil
        void (*symmetrize_tensor)(float *, ptrdiff_t, ptrdiff_t, ptrdiff_t) noexcept nogil
        void (*push_velocity)(float *, const float *, ptrdiff_t, float) noexcept nogil
        void (*mirror_rows_float)(float *, ptrdiff_t, ptrdiff_t, ptrdiff_t) noexcept nogil
        void (*mirror_rows_double)(double *, ptrdiff_t, ptrdiff_t, ptrdiff_t) noexcept nogil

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


def finish_cumulants(double[:, ::1] sums, ptrdiff_t n, double days, ptrdiff_t first, ptrdiff_t last):
    with nogil:
        kernels().finish_cumulants(&sums[0, 0], n, days, first, last)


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


def pair_slopes(const floating[:, ::1] overlaps, float[:, ::1] slopes):
    cdef double worst
    with nogil:
        if floating is float:
            worst = kernels().pair_slopes_float(&overlaps[0, 0], len(overlaps), &slopes[0, 0])
        else:
            worst = kernels().pair_slopes_double(&overlaps[0, 0], len(overlaps), &slopes[0, 0])
    return worst


def symmetrize_tensor(float[:, ::1] tensor, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last):
    with nogil:
        kernels().symmetrize_tensor(&tensor[0, 0], n, first, last)


def weigh_cubes(const float[:, ::1] sources, const float[::1] diagonal, const float[:, ::1] frozen,
                float[:, ::1] out):
    with nogil:
        kernels().weigh_cubes(&sources[0, 0], &diagonal[0], &frozen[0, 0], sources.shape[0],
                              sources.shape[1], &out[0, 0])


def newton_step(const float[:, ::1] images, const float[:, ::1] axes, const float[:, ::1] overlaps,
                const float[:, ::1] slopes, const float[:, ::1] stiffness, double radius,
                double accuracy, float[:, ::1] out):
    cdef int failed
    with nogil:
        failed = kernels().newton_step(&images[0, 0], &axes[0, 0], &overlaps[0, 0], &slopes[0, 0],
                                       &stiffness[0, 0], len(axes), radius, accuracy, &out[0, 0])
    if failed:
        raise MemoryError("no memory is left for a Newton step")


def turn_change(const float[:, ::1] skew, const float[:, ::1] rotation, float[:, ::1] change):
    cdef int failed
    with nogil:
        failed = kernels().turn_change(&skew[0, 0], &rotation[0, 0], len(skew), &change[0, 0])
    if failed:
        raise MemoryError("no memory is left to turn a rotation")


def orient(double[:, ::1] sources, double[::1] signs):
    cdef ptrdiff_t k
    with nogil:
        for k in range(sources.shape[0]):
            signs[k] = kernels().orient_series(&sources[k, 0], sources.shape[1])


def push_velocity(float[:, ::1] velocity, const float[:, ::1] overlaps, float momentum):
    with nogil:
        kernels().push_velocity(&velocity[0, 0], &overlaps[0, 0], len(overlaps), momentum)


def mirror_rows(floating[:, ::1] matrix, ptrdiff_t first, ptrdiff_t last):
    with nogil:
        if floating is float:
            kernels().mirror_rows_float(&matrix[0, 0], matrix.shape[1], first, last)
        else:
            kernels().mirror_rows_double(&matrix[0, 0], matrix.shape[1], first, last)
