/* The passes over whole series that every decomposition makes. With few series and many days,
 * BLAS spends more time packing them than multiplying. */
enum { SERIES_STRIDE = (BLOCK_BYTES + 64) / sizeof(double) };

/* out = matrix series, where matrix is k x n. out has the same stride, and may be series. */
static int combine_series(const double *matrix, ptrdiff_t k, const double *series, ptrdiff_t stride,
                          ptrdiff_t n, ptrdiff_t days, double *out) {
    char *memory;
    double *block = allocate_rows_double(n + DOT_ROWS, &memory);
    if (!block) return 1;
    double *rows = block + n * SERIES_STRIDE;
    for (ptrdiff_t start = 0, most = block_length_double(days); start < days; start += most) {
        ptrdiff_t count = CM_MIN(most, days - start);
        ptrdiff_t length = load_block_double(series + start, stride, n, count, block);
        for (ptrdiff_t i = 0; i < k; i += DOT_ROWS) {
            ptrdiff_t height = CM_MIN(DOT_ROWS, k - i);
            tiled_product_double(height, n, length, matrix + i * n, n, block, SERIES_STRIDE, rows,
                                 SERIES_STRIDE, 0);
            for (ptrdiff_t r = 0; r < height; r++)
                memcpy(out + (i + r) * stride + start, rows + r * SERIES_STRIDE, count * sizeof(double));
        }
    }
    free(memory);
    return 0;
}

/* Flips a series if its third moment is negative. Returns the sign that it was multiplied by. */
static double orient_series(double *series, ptrdiff_t days) {
    vdouble sums[2] = {{0}};
    ptrdiff_t t = 0;
    for (; t + 2 * DOUBLES <= days; t += 2 * DOUBLES)
        for (int k = 0; k < 2; k++) {
            vdouble v = VDOUBLE(series + t + k * DOUBLES);
            sums[k] += v * v * v;
        }
    double sum = sum_lanes(sums[0] + sums[1]);
    for (; t < days; t++) sum += series[t] * series[t] * series[t];
    if (!(sum < 0)) return 1;
    for (t = 0; t < days; t++) series[t] = -series[t];
    return -1;
}
