/* The fourth-order cumulant tensor, from its n^4 / 24 distinct entries.
 *
 * Each is the dot product, over time, of a row x_i x_j and a column x_k x_l with
 * i >= j >= k >= l. Taken in order of j, a row needs a prefix of the columns, so the work is a
 * staircase of register tiles. Pair products exist only for one block of days, in cache. */

enum {
    MOMENT_DAYS = 512,
    MOMENT_STEPS = MOMENT_DAYS / DOUBLES,
    TILE_ROWS = 4,
    TILE_COLUMNS = CM_VECTOR_BYTES == 64 ? 6 : 3, /* as many sums as the registers hold */
};

/* out[step * spacing] = a[step] * b[step]: a tile's series are interleaved, to read as one. */
CM_INLINE void multiply_series(const vdouble *a, const vdouble *b, ptrdiff_t steps, vdouble *out,
                               int spacing) {
    for (ptrdiff_t step = 0; step < steps; step++) out[step * spacing] = a[step] * b[step];
}

CM_INLINE void dot_tile(const vdouble *rows, const vdouble *columns, ptrdiff_t steps,
                        double found[TILE_ROWS][CM_MOMENT_PANEL], ptrdiff_t offset) {
    vdouble sums[TILE_ROWS][TILE_COLUMNS] = {{{0}}};
    for (ptrdiff_t step = 0; step < steps; step++, rows += TILE_ROWS, columns += TILE_COLUMNS) {
        vdouble held[TILE_COLUMNS];
        for (int c = 0; c < TILE_COLUMNS; c++) held[c] = in_register(columns[c]);
        for (int r = 0; r < TILE_ROWS; r++) {
            vdouble row = in_register(rows[r]);
            for (int c = 0; c < TILE_COLUMNS; c++) sums[r][c] += row * held[c];
        }
    }
    for (int r = 0; r < TILE_ROWS; r++)
        for (int c = 0; c < TILE_COLUMNS; c++) found[r][offset + c] = sum_lanes(sums[r][c]);
}

/* Centres a block of days into contiguous series, padded with zeros to whole vectors. */
CM_INLINE void load_days(const double *x, ptrdiff_t day_stride, ptrdiff_t stock_stride,
                         ptrdiff_t days, ptrdiff_t n, const double *mean, double *block) {
    for (ptrdiff_t i = 0; i < n; i++) {
        double *restrict series = block + i * MOMENT_DAYS;
        const double *restrict from = x + i * stock_stride, centre = mean[i];
        if (day_stride == 1)
            for (ptrdiff_t t = 0; t < days; t++) series[t] = from[t] - centre;
        else
            for (ptrdiff_t t = 0; t < days; t++) series[t] = from[t * day_stride] - centre;
        for (ptrdiff_t t = days; t % DOUBLES; t++) series[t] = 0;
    }
}

/* Adds these days to one panel of columns of sums, which is (m + 1) x m: the distinct fourth
 * moments, with the second moments in the last row. Other entries get scrap. Panels do not
 * overlap, so threads may share sums. Returns nonzero if memory ran out. */
static int add_moments(const double *x, ptrdiff_t day_stride, ptrdiff_t stock_stride,
                       ptrdiff_t days, ptrdiff_t n, const double *mean, ptrdiff_t panel,
                       double *sums) {
    ptrdiff_t m = pair_index(n, 0), first = panel * CM_MOMENT_PANEL, first_k = 0;
    ptrdiff_t width = CM_MIN(CM_MOMENT_PANEL, m - first);
    while (pair_index(first_k + 1, 0) <= first) first_k++;

    /* Series n is all ones: paired with itself, it is the row that gives second moments. */
    char *memory = malloc((n + 1 + TILE_ROWS + CM_MOMENT_PANEL) * MOMENT_DAYS * sizeof(double) + 64);
    if (!memory) return 1;
    vdouble *block = (vdouble *)(memory + (-(uintptr_t)memory & 63));
    vdouble *rows = block + (n + 1) * MOMENT_STEPS, *columns = rows + TILE_ROWS * MOMENT_STEPS;
    for (ptrdiff_t step = 0; step < MOMENT_STEPS; step++)
        block[n * MOMENT_STEPS + step] = (vdouble){0} + 1;

    for (ptrdiff_t start = 0; start < days; start += MOMENT_DAYS) {
        ptrdiff_t count = CM_MIN(MOMENT_DAYS, days - start), steps = (count + DOUBLES - 1) / DOUBLES;
        load_days(x + start * day_stride, day_stride, stock_stride, count, n, mean, (double *)block);

        ptrdiff_t k = first_k, l = first - pair_index(k, 0);
        for (ptrdiff_t c = 0; c < width || c % TILE_COLUMNS; c++) {
            vdouble *out = columns + (c - c % TILE_COLUMNS) * MOMENT_STEPS + c % TILE_COLUMNS;
            multiply_series(block + k * MOMENT_STEPS, block + l * MOMENT_STEPS, steps, out,
                            TILE_COLUMNS);
            if (c + 1 < width && ++l > k) k++, l = 0;
        }

        for (ptrdiff_t j = first_k, i = j; j <= n;) {
            double found[TILE_ROWS][CM_MOMENT_PANEL];
            ptrdiff_t row_index[TILE_ROWS], used = 0, needed = 0;
            for (; used < TILE_ROWS && j <= n; used++) {
                multiply_series(block + i * MOMENT_STEPS, block + j * MOMENT_STEPS, steps,
                                rows + used, TILE_ROWS);
                row_index[used] = j == n ? m : pair_index(i, j);
                needed = CM_MIN(width, pair_index(j + 1, 0) - first);
                if (++i >= n) i = ++j;
            }
            for (ptrdiff_t r = used; r < TILE_ROWS; r++)
                multiply_series(block, block, steps, rows + r, TILE_ROWS);
            for (ptrdiff_t c = 0; c < needed; c += TILE_COLUMNS)
                dot_tile(rows, columns + c * MOMENT_STEPS, steps, found, c);
            for (ptrdiff_t r = 0; r < used; r++)
                for (ptrdiff_t c = 0; c < needed; c++) sums[row_index[r] * m + first + c] += found[r][c];
        }
    }
    free(memory);
    return 0;
}

/* Turns add_moments' sums into the lower triangle of the m x m matrix of cumulants, in place, for
 * the entries whose largest index runs from first to last. The last row holds the covariances. */
static void finish_cumulants(double *sums, ptrdiff_t n, double days, ptrdiff_t first,
                             ptrdiff_t last) {
    ptrdiff_t m = pair_index(n, 0);
    const double *covariance = sums + m * m, share = 1 / days;
    for (ptrdiff_t i = first; i < last; i++)
        for (ptrdiff_t j = 0; j <= i; j++)
            for (ptrdiff_t k = 0; k <= j; k++) {
                const double *of_i = covariance + pair_index(i, 0);
                const double *of_j = covariance + pair_index(j, 0);
                const double *of_k = covariance + pair_index(k, 0);
                double ij = of_i[j], ik = of_i[k], jk = of_j[k];
                for (ptrdiff_t l = 0; l <= k; l++) {
                    pairings at = lower_pairings(i, j, k, l, m);
                    double gaussian = ij * of_k[l] + ik * of_j[l] + jk * of_i[l];
                    sums[at.ij_kl] = sums[at.ik_jl] = sums[at.il_jk] = sums[at.ij_kl] * share - gaussian;
                }
            }
}
