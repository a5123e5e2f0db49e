/* The graph kernels, as X(return type, name, (parameters)). */

/* Rows of a sparse matrix: row i holds entries starts[i] up to starts[i + 1]. */
typedef struct {
    ptrdiff_t rows;
    int64_t *starts;
    int32_t *columns;
    double *weights;
} cm_csr;

/* A long kernel calls ask(context) every few milliseconds, and gives up if that is not 0. */
typedef struct {
    int (*ask)(void *context);
    void *context;
} cm_interrupt;

enum { CM_DONE, CM_NO_MEMORY, CM_INTERRUPTED };

/* The vectors that the eigensolver advances at once, and the doubles that ranking works in. */
#define CM_LANCZOS_BLOCK 2
#define CM_RANK_SCRATCH(days) (4 * (days) + 128)

#define CM_GRAPH_KERNELS(X)                                                                    \
    X(int, rank_series, (double *series, ptrdiff_t days, int standardize, double *scratch))    \
    X(double, kth_largest,                                                                     \
      (const double *values, ptrdiff_t count, ptrdiff_t k, double *scratch))                   \
    X(double, measure_asymmetry,                                                               \
      (const double *matrix, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last, double *peak))      \
    X(int64_t, mark_above,                                                                     \
      (const double *row, ptrdiff_t first, ptrdiff_t count, double bar, const double *bars,    \
       uint64_t *marks))                                                                       \
    X(void, gather_marked,                                                                     \
      (const double *row, ptrdiff_t count, const uint64_t *marks, int32_t origin,              \
       int32_t *columns, double *weights))                                                     \
    X(ptrdiff_t, copy_not_above,                                                               \
      (const double *values, ptrdiff_t count, double ceiling, double *kept))                   \
    X(void, prune_strip,                                                                       \
      (cm_csr strip, ptrdiff_t origin, const double *cutoffs, int64_t *degrees))               \
    X(void, mirror_strip, (cm_csr strip, ptrdiff_t origin, cm_csr graph, int64_t *cursors))    \
    X(void, finish_partials,                                                                   \
      (double *matrix, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last, const double *scale))     \
    X(void, apply_factor,                                                                      \
      (const double *rows, ptrdiff_t count, ptrdiff_t length, const double *vectors,           \
       double *dots, ptrdiff_t dot_stride, double *images))                                    \
    X(void, apply_symmetric,                                                                   \
      (const double *matrix, ptrdiff_t n, const double *vectors, int upward, double *images))  \
    X(double, extend_basis,                                                                    \
      (double *basis, ptrdiff_t known, ptrdiff_t length, const double *parts, ptrdiff_t count, \
       double *coefficients, ptrdiff_t stride))                                                \
    X(void, isolate_groups,                                                                    \
      (cm_csr graph, const int32_t *labels, double *totals, cm_csr inner))                     \
    X(int, is_tidy_graph, (cm_csr graph, ptrdiff_t first, ptrdiff_t last, int64_t *cursors))   \
    X(double, measure_modularity,                                                              \
      (cm_csr graph, const int32_t *labels, double resolution, double *totals))                \
    X(int, run_louvain,                                                                        \
      (cm_csr graph, double resolution, uint64_t seed, int polish, cm_interrupt interrupt,     \
       int32_t *labels, double *modularity))
