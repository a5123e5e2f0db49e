/* The elementwise passes between the matrix products that give JADE's contrast and gradient.
 * Compiled once for float and once for double; the compiler vectorises the inner loops. */

/* out[c][(i, j)] = rows[c][i] * rows[c][j] */
static void NAMED(pair_products)(const real *restrict rows, ptrdiff_t count, ptrdiff_t n,
                                 real *restrict out) {
    for (ptrdiff_t c = 0; c < count; c++, rows += n)
        for (ptrdiff_t i = 0; i < n; out += ++i)
            for (ptrdiff_t j = 0; j <= i; j++) out[j] = rows[i] * rows[j];
}

/* out[p] = A_p rows[p] for each of n symmetric matrices, whose triangles hold the entries off the
 * diagonal doubled. */
static void NAMED(apply_triangles)(const real *restrict triangles, const real *restrict rows,
                                   ptrdiff_t n, real *restrict out) {
    typedef real vector __attribute__((vector_size(CM_VECTOR_BYTES), aligned(4), may_alias));
    enum { LANES = CM_VECTOR_BYTES / sizeof(real) };
    for (ptrdiff_t p = 0; p < n; p++, rows += n, out += n)
        for (ptrdiff_t i = 0; i < n; triangles += ++i) {
            real half = rows[i] / 2, dot = 0;
            vector dots = {0};
            ptrdiff_t j = 0;
            for (; j + LANES <= i; j += LANES) {
                vector entries = *(const vector *)(triangles + j);
                dots += entries * *(const vector *)(rows + j);
                *(vector *)(out + j) += entries * half;
            }
            for (; j < i; j++) {
                dot += triangles[j] * rows[j];
                out[j] += triangles[j] * half;
            }
            for (int lane = 0; lane < LANES; lane++) dot += dots[lane];
            out[i] = dot / 2 + triangles[i] * rows[i];
        }
}

/* Turns count rows of dot products between days, from day first on, into rows of K. */
static void NAMED(day_overlaps)(real *restrict dots, ptrdiff_t count, ptrdiff_t days,
                                ptrdiff_t first, const real *restrict norms, ptrdiff_t n) {
    real share = 1. / days / days;
    for (ptrdiff_t t = first; t < first + count; t++, dots += days) {
        real offset = n + 8 - norms[t];
        for (ptrdiff_t s = 0; s < days; s++)
            dots[s] = (dots[s] * dots[s] + (offset - norms[s])) * share;
        dots[t] -= 4. / days;
    }
}

/* slopes[(p, q)] = 4 (H_pq - H_qp) for p > q. Returns the stationarity. */
static double NAMED(pair_slopes)(const real *restrict overlaps, ptrdiff_t n,
                                 double *restrict slopes) {
    double worst = 0;
    for (ptrdiff_t p = 1; p < n; p++)
        for (ptrdiff_t q = 0; q < p; q++) {
            double gap = (double)overlaps[p * n + q] - overlaps[q * n + p];
            double size = CM_MAX((double)overlaps[p * n + p] + overlaps[q * n + q], 1e-8);
            if (fabs(gap) > worst * size) worst = fabs(gap) / size;
            *slopes++ = 4 * gap;
        }
    return worst;
}
