"""Bindings for the kernels in csrc/ica, whose comments say what each does. They check nothing."""

from cython cimport floating
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uintptr_t

from comove.kernels._dispatch cimport active

import numpy as np

ctypedef ptrdiff_t size

cdef extern from "comove.h" nogil:
    enum: CM_MOMENT_PANEL, CM_STRIP_BYTES
    size CM_PADDED(size)

    ctypedef struct cm_score:
        const double *numerators
        const double *denominator

    ctypedef struct cm_sweeps:
        size sweeps, low, high
        double tangent, last_angle, stretch

    ctypedef struct cm_hessian:
        size n, n_days, secants_kept, n_secants
        int exact
        const float *triangles

    ctypedef struct cm_kernels:
        int add_moments_float(const double *, size, size, size, size, const double *, int, size,
                              size, float *) nogil
        int add_moments_double(const double *, size, size, size, size, const double *, int, size,
                               size, double *) nogil
        void finish_cumulants_float(float *, size, double, size, size) nogil
        void finish_cumulants_double(double *, size, double, size, size) nogil
        void mirror_rows_float(float *, size, size, size) nogil
        void mirror_rows_double(double *, size, size, size) nogil
        int add_score_moments_float(const float *, size, size, size, const float *, cm_score,
                                    int, float *, float *) nogil
        int add_score_moments_double(const double *, size, size, size, const double *, cm_score,
                                     int, double *, double *) nogil
        int gram_images_float(const float *, const float *, size, size, float *, int, const float *,
                              const int64_t *, size, size, size, float *) nogil
        int gram_images_double(const double *, const double *, size, size, double *, int,
                               const double *, const int64_t *, size, size, size, double *) nogil
        int add_gram_moments_float(const float *, const float *, const float *, size, size, size,
                                   size, float *, float *) nogil
        int add_gram_moments_double(const double *, const double *, const double *, size, size,
                                    size, size, double *, double *) nogil
        int add_cumulant_slices_float(const float *, size, size, size, const float *, float *) nogil
        int add_cumulant_slices_double(const double *, size, size, size, const double *, double *) nogil
        int add_slice_moments_float(const float *, size, size, size, const float *, const float *,
                                    const float *, float *) nogil
        int add_slice_moments_double(const double *, size, size, size, const double *,
                                     const double *, const double *, double *) nogil
        double skew_gradient_float(const float *, size, int, float *) nogil
        double skew_gradient_double(const double *, size, int, float *) nogil
        void expand_moments_double(const double *, size, size, size, double *) nogil
        void expand_third_moments_double(const double *, size, double, double *) nogil
        int jacobi_sweeps(double *, size, size, double *, double, size, double, cm_sweeps *) nogil
        void symmetrize_tensor(float *, size, size, size) nogil
        void pair_products(const float *, size, float *) nogil
        void padded_product(const float *, size, size, const float *, size, float *) nogil
        void apply_triangles(const float *, const float *, size, float *) nogil
        int add_histograms(const float *, size, size, size, const float *, float, size, float *) nogil
        void push_velocity(float *, const float *, size, float) nogil
        int retract(const double *, const float *, size, double *) nogil
        size hessian_lay_out(cm_hessian *, char *) nogil
        void hessian_reset(cm_hessian *, const float *, const float *, const float *, cm_score,
                          const float *) nogil
        void hessian_set_moments(cm_hessian *, const float *) nogil
        void hessian_add_secant(cm_hessian *, const float *, float, size, size) nogil
        int hessian_begin(cm_hessian *, const float *, double, double) nogil
        void hessian_multiply(cm_hessian *, size, size) nogil
        int hessian_advance(cm_hessian *) nogil
        double hessian_step(const cm_hessian *, float *) nogil
        int add_series_gram_float(const float *, size, size, size, float *) nogil
        int add_series_gram_double(const double *, size, size, size, double *) nogil
        int combine_series(const double *, size, const double *, size, size, size, double *) nogil
        double orient_series(double *, size) nogil

MOMENT_PANEL = CM_MOMENT_PANEL
STRIP_BYTES = CM_STRIP_BYTES


cdef inline const cm_kernels *kernels() noexcept nogil:
    return <const cm_kernels *>active()


cdef inline int check(int failed) except -1 nogil:
    if failed:
        with gil:
            raise MemoryError("no memory is left for a kernel's workspace")
    return 0


def aligned(size rows, size columns, dtype, allocate=np.empty):
    """A matrix that starts on a cache line, so that no vector straddles two."""
    cdef size length = rows * columns * np.dtype(dtype).itemsize
    memory = allocate(length + 64, np.uint8)
    cdef const unsigned char[::1] view = memory
    return np.ndarray((rows, columns), dtype, memory, -<uintptr_t>&view[0] & 63)


def padded(size n):
    return CM_PADDED(n)


def add_moments(const double[:, :] x, const double[::1] mean, int order, size first, size last,
                floating[:, ::1] sums):
    with nogil:
        if floating is float:
            check(kernels().add_moments_float(
                &x[0, 0], x.strides[0] // 8, x.strides[1] // 8, len(x), len(mean), &mean[0], order,
                first, last, &sums[0, 0]))
        else:
            check(kernels().add_moments_double(
                &x[0, 0], x.strides[0] // 8, x.strides[1] // 8, len(x), len(mean), &mean[0], order,
                first, last, &sums[0, 0]))


def finish_cumulants(floating[:, ::1] sums, size n, double days, size first, size last):
    with nogil:
        if floating is float:
            kernels().finish_cumulants_float(&sums[0, 0], n, days, first, last)
        else:
            kernels().finish_cumulants_double(&sums[0, 0], n, days, first, last)


def mirror_rows(floating[:, ::1] matrix, size first, size last):
    with nogil:
        if floating is float:
            kernels().mirror_rows_float(&matrix[0, 0], matrix.shape[1], first, last)
        else:
            kernels().mirror_rows_double(&matrix[0, 0], matrix.shape[1], first, last)


def expand_moments(const double[:, ::1] packed, size n, size first, size last, double[:, ::1] out):
    with nogil:
        kernels().expand_moments_double(&packed[0, 0], n, first, last, &out[0, 0])


def expand_third_moments(const double[:, ::1] sums, double days, double[:, ::1] out):
    with nogil:
        kernels().expand_third_moments_double(&sums[0, 0], len(out), days, &out[0, 0])


def jacobi_sweeps(double[:, ::1] stack, double[:, ::1] rotation, double tol, size most_sweeps,
                  double budget, report, size first=0):
    """Sweep from the block at ``first``, and call ``report(sweeps, angle)`` after each budget."""
    cdef cm_sweeps state = cm_sweeps(0, first, first, 0, float("inf"), 1)
    cdef bint unfinished = True
    cdef size before
    while unfinished:
        before = state.sweeps
        with nogil:
            unfinished = kernels().jacobi_sweeps(&stack[0, 0], len(rotation), stack.shape[1],
                                                 &rotation[0, 0], tol, most_sweeps, budget, &state)
        report(state.sweeps - before, state.last_angle)
    return state.sweeps, state.last_angle


def add_score_moments(const floating[:, ::1] series, size first, size last,
                      const floating[:, ::1] rotation, const double[:, ::1] numerators,
                      const double[::1] denominator, bint pairwise, floating[:, :, ::1] sums):
    cdef cm_score score = cm_score(&numerators[0, 0], &denominator[0])
    cdef floating *curvature = &sums[1, 0, 0] if len(sums) > 1 else NULL
    with nogil:
        if floating is float:
            check(kernels().add_score_moments_float(
                &series[0, first], series.shape[1], len(series), last - first, &rotation[0, 0],
                score, pairwise, &sums[0, 0, 0], curvature))
        else:
            check(kernels().add_score_moments_double(
                &series[0, first], series.shape[1], len(series), last - first, &rotation[0, 0],
                score, pairwise, &sums[0, 0, 0], curvature))


def add_histograms(const float[:, ::1] series, size first, size last, const float[:, ::1] rotation,
                   float knee, float[:, ::1] counts):
    with nogil:
        check(kernels().add_histograms(&series[0, first], series.shape[1], len(series), last - first,
                                       &rotation[0, 0], knee, counts.shape[1], &counts[0, 0]))


def add_gram_moments(const floating[:, ::1] by_day, const floating[::1] norms,
                     floating[:, ::1] strips, bint filled, const floating[:, ::1] squares,
                     const int64_t[::1] rows, const floating[:, ::1] sources,
                     floating[:, ::1] images, size first, size last, floating[:, :, ::1] sums):
    cdef floating *kept = NULL if strips is None else &strips[0, 0]
    cdef floating *curvature = &sums[1, 0, 0] if len(sums) > 1 else NULL
    cdef size n = len(sources), days = len(norms)
    with nogil:
        if floating is float:
            check(kernels().gram_images_float(
                &by_day[0, 0], &norms[0], n, days, kept, filled, &squares[0, 0], &rows[0],
                len(rows), first, last, &images[0, 0]))
            check(kernels().add_gram_moments_float(
                &sources[0, 0], &images[0, 0], &norms[0], n, days, first, last, &sums[0, 0, 0],
                curvature))
        else:
            check(kernels().gram_images_double(
                &by_day[0, 0], &norms[0], n, days, kept, filled, &squares[0, 0], &rows[0],
                len(rows), first, last, &images[0, 0]))
            check(kernels().add_gram_moments_double(
                &sources[0, 0], &images[0, 0], &norms[0], n, days, first, last, &sums[0, 0, 0],
                curvature))


def add_cumulant_slices(const floating[:, ::1] series, size first, size last,
                        const floating[:, ::1] rotation, floating[:, ::1] sums):
    with nogil:
        if floating is float:
            check(kernels().add_cumulant_slices_float(
                &series[0, first], series.shape[1], len(series), last - first, &rotation[0, 0],
                &sums[0, 0]))
        else:
            check(kernels().add_cumulant_slices_double(
                &series[0, first], series.shape[1], len(series), last - first, &rotation[0, 0],
                &sums[0, 0]))


def add_slice_moments(const floating[:, ::1] series, size first, size last,
                      const floating[:, ::1] rotation, const floating[:, ::1] slices,
                      const floating[::1] traces, floating[:, ::1] sums):
    with nogil:
        if floating is float:
            check(kernels().add_slice_moments_float(
                &series[0, first], series.shape[1], len(series), last - first, &rotation[0, 0],
                &slices[0, 0], &traces[0], &sums[0, 0]))
        else:
            check(kernels().add_slice_moments_double(
                &series[0, first], series.shape[1], len(series), last - first, &rotation[0, 0],
                &slices[0, 0], &traces[0], &sums[0, 0]))


def symmetrize_tensor(float[:, ::1] tensor, size n, size first, size last):
    with nogil:
        kernels().symmetrize_tensor(&tensor[0, 0], n, first, last)


def pair_products(const float[:, ::1] vectors, float[:, ::1] out):
    with nogil:
        kernels().pair_products(&vectors[0, 0], len(vectors), &out[0, 0])


def padded_product(const float[:, ::1] a, const float[:, ::1] b, float[:, ::1] out):
    with nogil:
        kernels().padded_product(&a[0, 0], len(a), len(b), &b[0, 0], b.shape[1], &out[0, 0])


def apply_triangles(const float[:, ::1] triangles, const float[:, ::1] vectors, float[:, ::1] out):
    with nogil:
        kernels().apply_triangles(&triangles[0, 0], &vectors[0, 0], len(vectors), &out[0, 0])


def skew_gradient(const floating[:, ::1] moments, bint relative, float[:, ::1] out):
    cdef double worst
    with nogil:
        if floating is float:
            worst = kernels().skew_gradient_float(&moments[0, 0], len(out), relative, &out[0, 0])
        else:
            worst = kernels().skew_gradient_double(&moments[0, 0], len(out), relative, &out[0, 0])
    return worst


def push_velocity(float[:, ::1] velocity, const float[:, ::1] moments, float momentum):
    with nogil:
        kernels().push_velocity(&velocity[0, 0], &moments[0, 0], len(moments), momentum)


def retract(const double[:, ::1] rotation, const float[:, ::1] step, double[:, ::1] out):
    with nogil:
        check(kernels().retract(&rotation[0, 0], &step[0, 0], len(step), &out[0, 0]))


def add_series_gram(const floating[:, ::1] series, size first, size last, floating[:, ::1] sums):
    with nogil:
        if floating is float:
            check(kernels().add_series_gram_float(
                &series[0, first], series.shape[1], len(series), last - first, &sums[0, 0]))
        else:
            check(kernels().add_series_gram_double(
                &series[0, first], series.shape[1], len(series), last - first, &sums[0, 0]))


def combine_series(const double[:, ::1] matrix, const double[:, ::1] series, size first, size last,
                   double[:, ::1] out):
    with nogil:
        check(kernels().combine_series(&matrix[0, 0], len(matrix), &series[0, first],
                                       series.shape[1], len(series), last - first, &out[0, first]))


def orient(double[:, ::1] sources, double[::1] signs):
    cdef size k
    with nogil:
        for k in range(len(sources)):
            signs[k] = kernels().orient_series(&sources[k, 0], sources.shape[1])


cdef class Hessian:
    """A cm_hessian and its memory. Its methods take no arrays where a search calls them often."""

    cdef cm_hessian model
    cdef char[::1] memory
    cdef const float[:, ::1] triangles

    def __init__(self, size n, size n_days, size secants_kept):
        self.model.n, self.model.n_days = n, n_days
        self.model.secants_kept = secants_kept
        self.model.exact = not secants_kept
        self.memory = np.zeros(kernels().hessian_lay_out(&self.model, NULL), np.int8)
        kernels().hessian_lay_out(&self.model, &self.memory[0])

    def set_triangles(self, const float[:, ::1] triangles):
        self.triangles, self.model.triangles = triangles, &triangles[0, 0]

    def reset(self, const float[:, ::1] diagonal, const float[::1] sizes, const float[:, ::1] axes,
              const float[:, ::1] days=None, const double[:, ::1] numerators=None,
              const double[::1] denominator=None):
        cdef cm_score score = cm_score(NULL, NULL)
        cdef const float *by_day = NULL
        cdef const float *rows = NULL
        if axes is not None:
            rows = &axes[0, 0]
        if days is not None:
            score, by_day = cm_score(&numerators[0, 0], &denominator[0]), &days[0, 0]
        with nogil:
            kernels().hessian_reset(&self.model, &diagonal[0, 0], &sizes[0], by_day, score, rows)

    def set_moments(self, const float[:, ::1] moments, bint new_secant):
        self.model.n_secants += new_secant
        with nogil:
            kernels().hessian_set_moments(&self.model, &moments[0, 0])

    def add_secant(self, const float[:, ::1] change, float noise, size first, size last):
        with nogil:
            kernels().hessian_add_secant(&self.model, &change[0, 0], noise, first, last)

    def begin(self, const float[:, ::1] gradient, double radius, double accuracy):
        cdef bint more
        with nogil:
            more = kernels().hessian_begin(&self.model, &gradient[0, 0], radius, accuracy)
        return more

    def multiply(self, size first, size last):
        with nogil:
            kernels().hessian_multiply(&self.model, first, last)

    def advance(self):
        cdef bint more
        with nogil:
            more = kernels().hessian_advance(&self.model)
        return more

    def copy_step(self, float[:, ::1] out):
        return kernels().hessian_step(&self.model, &out[0, 0])
