/* JADE's kernels, as X(return type, name, (parameters)).
 * A pair (i, j) with i >= j has the index i (i + 1) / 2 + j, and m = n (n + 1) / 2. */
#define CM_MOMENT_PANEL 72
#define CM_SWEEP_BLOCK 4
#define CM_NEWTON_PRODUCTS 30

#define CM_ICA_KERNELS(X)                                                                        \
    X(int, add_moments,                                                                          \
      (const double *x, ptrdiff_t day_stride, ptrdiff_t stock_stride, ptrdiff_t days,            \
       ptrdiff_t n, const double *mean, ptrdiff_t panel, double *sums))                          \
    X(void, finish_cumulants,                                                                    \
      (double *sums, ptrdiff_t n, double days, ptrdiff_t first, ptrdiff_t last))                 \
    X(void, symmetrize_tensor, (float *tensor, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last))    \
    X(double, jacobi_sweep,                                                                      \
      (double *stack, ptrdiff_t n, ptrdiff_t length, double *rotation, double least,             \
       double stretch, ptrdiff_t first, ptrdiff_t count))                                        \
    X(void, weigh_cubes,                                                                         \
      (const float *sources, const float *diagonal, const float *frozen, ptrdiff_t days,         \
       ptrdiff_t n, float *out))                                                                 \
    X(void, push_velocity, (float *velocity, const float *overlaps, ptrdiff_t n, float momentum)) \
    X(int, newton_step,                                                                          \
      (const float *images, const float *axes, const float *overlaps, const float *slopes,       \
       const float *stiffness, ptrdiff_t n, double radius, double accuracy, float *out))         \
    X(int, turn_change, (const float *skew, const float *rotation, ptrdiff_t n, float *change))  \
    X(double, orient_series, (double *series, ptrdiff_t days))                                   \
    CM_CONTRAST_KERNELS(X, float)                                                                \
    CM_CONTRAST_KERNELS(X, double)

#define CM_CONTRAST_KERNELS(X, real)                                                             \
    X(void, pair_products_##real, (const real *vectors, ptrdiff_t n, ptrdiff_t count, real *out)) \
    X(void, apply_triangles_##real,                                                              \
      (const real *triangles, const real *vectors, ptrdiff_t n, real *out))                      \
    X(void, day_overlaps_##real,                                                                 \
      (real *dots, ptrdiff_t count, ptrdiff_t days, ptrdiff_t first, const real *norms,          \
       ptrdiff_t n))                                                                             \
    X(double, pair_slopes_##real, (const real *overlaps, ptrdiff_t n, float *slopes))            \
    X(void, mirror_rows_##real, (real *matrix, ptrdiff_t m, ptrdiff_t first, ptrdiff_t last))
