/* JADE's moments in two passes over the days, through the n slices C_pp of the cumulant tensor.
 * Each pass takes T n^3 / 2 multiply-adds. y is rotation times series. */
#define SLICE_PAIRS 96

/* sums[(k, l)][p] += the sum over days of y_k y_l (y_p^2 - 1). */
static int NAMED(add_cumulant_slices)(const real *series, ptrdiff_t stride, ptrdiff_t n,
                                      ptrdiff_t days, const real *rotation, real *sums) {
    char *memory;
    real *y = NAMED(allocate_rows)(2 * n + DOT_ROWS, &memory);
    if (!y) return 1;
    real *excess = y + n * BLOCK_STRIDE, *products = excess + n * BLOCK_STRIDE;
    ptrdiff_t m = pair_index(n, 0);
    for (ptrdiff_t start = 0, most = NAMED(block_length)(days); start < days; start += most) {
        ptrdiff_t length = NAMED(load_rotated)(series + start, stride, n, CM_MIN(most, days - start),
                                               rotation, excess, y);
        for (ptrdiff_t row = 0; row < n * BLOCK_STRIDE; row += BLOCK_STRIDE)
            for (ptrdiff_t at = row; at < row + length; at += LANES)
                AT(excess + at) = AT(y + at) * AT(y + at) - 1;
        index_pair pair = {0, 0};
        for (ptrdiff_t at = 0; at < m; at += DOT_ROWS) {
            ptrdiff_t count = CM_MIN(DOT_ROWS, m - at);
            NAMED(multiply_pairs)(y, length, &pair, count, products, BLOCK_STRIDE);
            NAMED(add_dots)(count, n, length, products, excess, sums + at * n, n);
        }
    }
    free(memory);
    return 0;
}

/* moments[p][q] += the sum over days of (y' C_pp y - traces[p]) y_p y_q. Row p of slices is the
 * triangle of C_pp, with the entries off the diagonal doubled. */
static int NAMED(add_slice_moments)(const real *series, ptrdiff_t stride, ptrdiff_t n,
                                    ptrdiff_t days, const real *rotation, const real *slices,
                                    const real *traces, real *moments) {
    char *memory;
    real *y = NAMED(allocate_rows)(2 * n + SLICE_PAIRS * STRIP / BLOCK_STRIDE + 1, &memory);
    if (!y) return 1;
    real *forms = y + n * BLOCK_STRIDE, *products = forms + n * BLOCK_STRIDE;
    ptrdiff_t m = pair_index(n, 0);
    for (ptrdiff_t start = 0, most = NAMED(block_length)(days); start < days; start += most) {
        ptrdiff_t length = NAMED(load_rotated)(series + start, stride, n, CM_MIN(most, days - start),
                                               rotation, forms, y);
        for (ptrdiff_t at = 0; at < m; at += SLICE_PAIRS) {
            ptrdiff_t count = CM_MIN(SLICE_PAIRS, m - at);
            index_pair first = pair_at(at);
            for (ptrdiff_t left = 0; left < length; left += STRIP) {
                index_pair pair = first;
                ptrdiff_t width = CM_MIN(STRIP, length - left);
                if (width == STRIP) /* a constant length unrolls */
                    NAMED(multiply_pairs)(y + left, STRIP, &pair, count, products, STRIP);
                else
                    NAMED(multiply_pairs)(y + left, width, &pair, count, products, STRIP);
                NAMED(tiled_product)(n, count, width, slices + at, m, products, STRIP, forms + left,
                                     BLOCK_STRIDE, at > 0);
            }
        }
        for (ptrdiff_t p = 0; p < n; p++)
            for (ptrdiff_t at = p * BLOCK_STRIDE; at < p * BLOCK_STRIDE + length; at += LANES)
                AT(forms + at) = (AT(forms + at) - traces[p]) * AT(y + at);
        NAMED(add_dots)(n, n, length, forms, y, moments, n);
    }
    free(memory);
    return 0;
}
