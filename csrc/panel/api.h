/* The kernels that prepare a panel for either method, as X(return type, name, (parameters)). */
#define CM_PANEL_KERNELS(X)                                                                    \
    X(void, gather_series,                                                                     \
      (const double *x, ptrdiff_t day_stride, ptrdiff_t stock_stride, ptrdiff_t days,          \
       ptrdiff_t stocks, double *series, ptrdiff_t series_stride))                             \
    X(void, standardize_series, (double *series, ptrdiff_t days, double *statistics))          \
    X(void, permute_rows,                                                                      \
      (double *rows, ptrdiff_t count, ptrdiff_t length, ptrdiff_t stride, int64_t *order))
