/* The kernels for ICA, as X(return type, name, (parameters)). An int result is nonzero if memory
 * ran out, unless the kernel says otherwise.
 *
 * Series are rows, n x days. A pair (i, j) with i >= j has the index i (i + 1) / 2 + j, and
 * m = n (n + 1) / 2. A padded matrix has rows of CM_PADDED(n) floats, with zeros past the first n. */
#define CM_PADDED(n) (((n) + 15) / 16 * 16)
#define CM_MOMENT_PANEL 108
#define CM_STRIP_BYTES 256
#define CM_SCORE_DEGREE 7
#define CM_DAYS_KEPT 16

/* A score function for each of n sources: numerators[k][p] multiplies y^k in source p's, and all
 * are divided by one cubic in y^2. */
typedef struct {
    const double *numerators, *denominator;
} cm_score;

/* Where Jacobi sweeps stand: the next two blocks, and the largest turn of this sweep and the last. */
typedef struct {
    ptrdiff_t sweeps, low, high;
    double tangent, last_angle, stretch;
} cm_sweeps;

/* The optimiser's model of the Hessian, and the search for one step on it. See hessian.c. */
typedef struct {
    ptrdiff_t n, side, n_days, secants_kept, n_secants;
    int exact, projecting, products_left;
    float radius;
    double residual_size, enough;
    const float *triangles;
    int32_t *chosen;
    float *days, *norms, *day_weights, *secants, *axes, *axes_transposed, *multipliers, *diagonal;
    float *pair_curvature, *inverse, *step, *residual, *direction, *half, *spare, *spare2;
} cm_hessian;

#define CM_ICA_KERNELS(X)                                                                        \
    CM_ICA_TWICE(X, float)                                                                       \
    CM_ICA_TWICE(X, double)                                                                      \
    X(void, expand_moments_double,                                                               \
      (const double *packed, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last, double *out))         \
    X(void, expand_third_moments_double,                                                         \
      (const double *sums, ptrdiff_t n, double days, double *out))                               \
    X(int, jacobi_sweeps,                                                                        \
      (double *stack, ptrdiff_t n, ptrdiff_t length, double *rotation, double tol,               \
       ptrdiff_t most_sweeps, double budget, cm_sweeps *state))                                  \
    X(void, symmetrize_tensor, (float *tensor, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last))    \
    X(void, pair_products, (const float *vectors, ptrdiff_t n, float *out))                      \
    X(void, padded_product,                                                                      \
      (const float *a, ptrdiff_t rows, ptrdiff_t depth, const float *b, ptrdiff_t side,          \
       float *out))                                                                              \
    X(void, apply_triangles,                                                                     \
      (const float *triangles, const float *vectors, ptrdiff_t n, float *out))                   \
    X(int, add_histograms,                                                                       \
      (const float *series, ptrdiff_t stride, ptrdiff_t n, ptrdiff_t days,                       \
       const float *rotation, float knee, ptrdiff_t bins, float *counts))                        \
    X(void, push_velocity, (float *velocity, const float *moments, ptrdiff_t n, float momentum)) \
    X(int, retract, (const double *rotation, const float *step, ptrdiff_t n, double *out))       \
    X(ptrdiff_t, hessian_lay_out, (cm_hessian * model, char *memory))                            \
    X(void, hessian_reset,                                                                       \
      (cm_hessian * model, const float *diagonal, const float *sizes, const float *days,         \
       cm_score score, const float *axes))                                                       \
    X(void, hessian_set_moments, (cm_hessian * model, const float *moments))                     \
    X(void, hessian_add_secant,                                                                  \
      (cm_hessian * model, const float *change, float noise, ptrdiff_t first, ptrdiff_t last))   \
    X(int, hessian_begin,                                                                        \
      (cm_hessian * model, const float *gradient, double radius, double accuracy))               \
    X(void, hessian_multiply, (cm_hessian * model, ptrdiff_t first, ptrdiff_t last))             \
    X(int, hessian_advance, (cm_hessian * model))                                                \
    X(double, hessian_step, (const cm_hessian *model, float *out))                               \
    X(int, combine_series,                                                                       \
      (const double *matrix, ptrdiff_t k, const double *series, ptrdiff_t stride, ptrdiff_t n,   \
       ptrdiff_t days, double *out))                                                             \
    X(double, orient_series, (double *series, ptrdiff_t days))

/* These exist in both precisions. */
#define CM_ICA_TWICE(X, real)                                                                    \
    X(int, add_moments_##real,                                                                   \
      (const double *x, ptrdiff_t day_stride, ptrdiff_t series_stride, ptrdiff_t days,           \
       ptrdiff_t n, const double *mean, int order, ptrdiff_t first, ptrdiff_t last, real *sums)) \
    X(void, finish_cumulants_##real,                                                             \
      (real *sums, ptrdiff_t n, double days, ptrdiff_t first, ptrdiff_t last))                   \
    X(void, mirror_rows_##real, (real *matrix, ptrdiff_t m, ptrdiff_t first, ptrdiff_t last))    \
    X(int, add_score_moments_##real,                                                             \
      (const real *series, ptrdiff_t stride, ptrdiff_t n, ptrdiff_t days, const real *rotation,  \
       cm_score score, int pairwise, real *moments, real *curvature))                            \
    X(int, gram_images_##real,                                                                   \
      (const real *by_day, const real *norms, ptrdiff_t n, ptrdiff_t days, real *strips,         \
       int filled, const real *squares, const int64_t *rows, ptrdiff_t count, ptrdiff_t first,   \
       ptrdiff_t last, real *images))                                                            \
    X(int, add_gram_moments_##real,                                                              \
      (const real *sources, const real *images, const real *norms, ptrdiff_t n, ptrdiff_t days,  \
       ptrdiff_t first, ptrdiff_t last, real *moments, real *curvature))                         \
    X(int, add_cumulant_slices_##real,                                                           \
      (const real *series, ptrdiff_t stride, ptrdiff_t n, ptrdiff_t days, const real *rotation,  \
       real *sums))                                                                              \
    X(int, add_slice_moments_##real,                                                             \
      (const real *series, ptrdiff_t stride, ptrdiff_t n, ptrdiff_t days, const real *rotation,  \
       const real *slices, const real *traces, real *moments))                                   \
    X(int, add_series_gram_##real,                                                               \
      (const real *series, ptrdiff_t stride, ptrdiff_t n, ptrdiff_t days, real *sums))           \
    X(double, skew_gradient_##real,                                                              \
      (const real *moments, ptrdiff_t n, int relative, float *gradient))
