/* The elementwise passes between the matrix products that give JADE's contrast and gradient.
 * Compiled once for float and once for double. */
typedef real NAMED(vector) __attribute__((vector_size(CM_VECTOR_BYTES), aligned(4), may_alias));
#define vector NAMED(vector)
#define LANES ((ptrdiff_t)(CM_VECTOR_BYTES / sizeof(real)))
#define AT(address) (*(vector *)(address))

/* Columns go a vector at a time, and the last vector overlaps the one before it. */
#define EACH_VECTOR(c, count)                                                                  \
    for (ptrdiff_t c = 0; c < count; c = c + LANES >= count ? count : CM_MIN(c + LANES, count - LANES))

/* out[(i, j)][c] = vectors[i][c] * vectors[j][c] */
static void NAMED(pair_products)(const real *restrict vectors, ptrdiff_t n, ptrdiff_t count,
                                 real *restrict out) {
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t j = 0; j <= i; j++, out += count) {
            const real *a = vectors + i * count, *b = vectors + j * count;
            if (count < LANES)
                for (ptrdiff_t c = 0; c < count; c++) out[c] = a[c] * b[c];
            else
                EACH_VECTOR(c, count) AT(out + c) = AT(a + c) * AT(b + c);
        }
}

/* Column c of out is A_c times column c of vectors. Column c of triangles is A_c's, with the
 * entries off the diagonal doubled. */
static void NAMED(apply_triangles)(const real *restrict triangles, const real *restrict vectors,
                                   ptrdiff_t n, real *restrict out) {
#define APPLY(type, c)                                                                         \
    {                                                                                          \
        type sums[n];                                                                          \
        const real *entries = triangles + c;                                                   \
        for (ptrdiff_t i = 0; i < n; i++, entries += n) {                                      \
            type own = *(type *)(vectors + i * n + c), sum = {0};                             \
            for (ptrdiff_t j = 0; j < i; j++, entries += n) {                                  \
                sum += *(type *)entries * *(type *)(vectors + j * n + c);                     \
                sums[j] += *(type *)entries * own;                                             \
            }                                                                                  \
            sums[i] = sum + 2 * *(type *)entries * own;                                       \
        }                                                                                      \
        for (ptrdiff_t i = 0; i < n; i++) *(type *)(out + i * n + c) = sums[i] / 2;            \
    }
    if (n < LANES)
        for (ptrdiff_t c = 0; c < n; c++) APPLY(real, c)
    else
        EACH_VECTOR(c, n) APPLY(vector, c)
#undef APPLY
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

/* slopes = 4 (H - H'). Returns the stationarity. */
static double NAMED(pair_slopes)(const real *restrict overlaps, ptrdiff_t n,
                                 float *restrict slopes) {
    double worst = 0;
    for (ptrdiff_t p = 0; p < n; p++)
        for (ptrdiff_t q = 0; q <= p; q++) {
            double gap = (double)overlaps[p * n + q] - overlaps[q * n + p];
            double size = CM_MAX((double)overlaps[p * n + p] + overlaps[q * n + q], 1e-8);
            if (fabs(gap) > worst * size) worst = fabs(gap) / size;
            slopes[q * n + p] = -4 * gap;
            slopes[p * n + q] = 4 * gap;
        }
    return worst;
}

/* Copies rows first to last of an m x m matrix's lower triangle to the upper one's columns. */
static void NAMED(mirror_rows)(real *matrix, ptrdiff_t m, ptrdiff_t first, ptrdiff_t last) {
    for (ptrdiff_t band = first; band < last; band += 32) {
        ptrdiff_t end = CM_MIN(last, band + 32);
        for (ptrdiff_t a = 0; a < end; a++)
            for (ptrdiff_t b = CM_MAX(band, a + 1); b < end; b++) matrix[a * m + b] = matrix[b * m + a];
    }
}

#undef vector
#undef LANES
#undef AT
#undef EACH_VECTOR
