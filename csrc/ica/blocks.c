/* Moving through time a block of days at a time, so that memory does not grow with the days. */

/* Room for some rows of blocks. The caller frees *memory. */
CM_INLINE real *NAMED(allocate_rows)(ptrdiff_t rows, char **memory) {
    *memory = malloc(rows * BLOCK_STRIDE * sizeof(real) + 64);
    return *memory ? line_aligned(*memory) : NULL;
}

/* The length of each block, if the days are cut evenly into whole strips. */
CM_INLINE ptrdiff_t NAMED(block_length)(ptrdiff_t days) {
    ptrdiff_t blocks = (days + BLOCK_DAYS - 1) / BLOCK_DAYS, strip = CM_STRIP_BYTES / sizeof(real);
    return CM_ROUND_UP((days + blocks - 1) / blocks, strip);
}

/* Copies count days into a block, and pads them with zeros. Returns the padded length. */
static ptrdiff_t NAMED(load_block)(const real *series, ptrdiff_t stride, ptrdiff_t n,
                                   ptrdiff_t count, real *block) {
    ptrdiff_t length = CM_ROUND_UP(count, LANES);
    for (ptrdiff_t i = 0; i < n; i++, series += stride, block += BLOCK_STRIDE) {
        AT(block + length - LANES) = (vreal){0};
        memcpy(block, series, count * sizeof(real));
    }
    return length;
}

/* As load_block, for rotation times the series. spare is another block. */
static ptrdiff_t NAMED(load_rotated)(const real *series, ptrdiff_t stride, ptrdiff_t n,
                                     ptrdiff_t count, const real *rotation, real *spare,
                                     real *block) {
    ptrdiff_t length = NAMED(load_block)(series, stride, n, count, spare);
    NAMED(tiled_product)(n, n, length, rotation, n, spare, BLOCK_STRIDE, block, BLOCK_STRIDE, 0);
    return length;
}

CM_INLINE void NAMED(multiply_rows)(const real *a, const real *b, ptrdiff_t length, real *out) {
    for (ptrdiff_t t = 0; t < length; t += LANES) AT(out + t) = AT(a + t) * AT(b + t);
}

/* Fills count rows of out with the products of a block's pairs, from *pair on, and moves it on. */
CM_INLINE void NAMED(multiply_pairs)(const real *block, ptrdiff_t length, index_pair *pair,
                                     ptrdiff_t count, real *out, ptrdiff_t out_stride) {
    for (; count--; out += out_stride, *pair = next_pair(*pair))
        NAMED(multiply_rows)(block + pair->i * BLOCK_STRIDE, block + pair->j * BLOCK_STRIDE, length,
                             out);
}

/* The lower triangle of sums += series series'. Other entries get scrap. */
static int NAMED(add_series_gram)(const real *series, ptrdiff_t stride, ptrdiff_t n, ptrdiff_t days,
                                  real *sums) {
    char *memory;
    real *block = NAMED(allocate_rows)(n, &memory);
    if (!block) return 1;
    for (ptrdiff_t start = 0, most = NAMED(block_length)(days); start < days; start += most) {
        ptrdiff_t length = NAMED(load_block)(series + start, stride, n, CM_MIN(most, days - start), block);
        for (ptrdiff_t j = 0; j < n; j += DOT_PANEL)
            for (ptrdiff_t i = j; i < n; i += DOT_ROWS) {
                ptrdiff_t rows = CM_MIN(DOT_ROWS, n - i), columns = CM_MIN(DOT_PANEL, i + rows - j);
                NAMED(add_dots)(rows, columns, length, block + i * BLOCK_STRIDE,
                                block + j * BLOCK_STRIDE, sums + i * n + j, n);
            }
    }
    free(memory);
    return 0;
}
