/* The risk model's kernels, as X(return type, name, (parameters)). */
#define CM_AVERAGES 4
#define CM_RISK_KERNELS(X)                                                                       \
    X(void, add_squares,                                                                         \
      (const double *values, ptrdiff_t days, ptrdiff_t n, ptrdiff_t left, ptrdiff_t right,       \
       const double *limits, double *sums, double *counts))                                      \
    X(void, filter_variance,                                                                     \
      (const double *values, ptrdiff_t days, ptrdiff_t n, ptrdiff_t left, ptrdiff_t right,       \
       const double *rates, const double *weights, const double *caps, double *averages,         \
       double *forecasts))
