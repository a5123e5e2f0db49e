/* Moments of order three and four, from their distinct entries alone.
 *
 * A fourth moment is the dot product, over time, of a row x_i x_j and a column x_k x_l with
 * i >= j >= k >= l; a third has the row x_j. Taken in order of j, a row needs a prefix of the
 * columns, so the work is a staircase of register tiles, n^4 / 24 entries in all. Pair products
 * exist only for one block of days, in cache. */

static ptrdiff_t NAMED(load_centred)(const double *x, ptrdiff_t day_stride, ptrdiff_t series_stride,
                                     ptrdiff_t count, ptrdiff_t n, const double *mean, real *block) {
    ptrdiff_t length = CM_ROUND_UP(count, LANES);
    for (ptrdiff_t i = 0; i < n; i++) {
        real *restrict series = block + i * BLOCK_STRIDE;
        const double *restrict from = x + i * series_stride, centre = mean[i];
        AT(series + length - LANES) = (vreal){0};
        if (day_stride == 1)
            for (ptrdiff_t t = 0; t < count; t++) series[t] = from[t] - centre;
        else
            for (ptrdiff_t t = 0; t < count; t++) series[t] = from[t * day_stride] - centre;
    }
    return length;
}

/* One block's share of the columns from first on. Series n of the block is all ones. */
static void NAMED(add_moment_panel)(const real *block, ptrdiff_t length, ptrdiff_t n, int order,
                                    ptrdiff_t first, ptrdiff_t width, real *rows, real *sums) {
    ptrdiff_t m = pair_index(n, 0);
    real *columns = rows + DOT_ROWS * BLOCK_STRIDE;
    index_pair pair = pair_at(first);
    ptrdiff_t j = pair.i, i = order == 3 ? n : j, last_j = order == 3 ? n - 1 : n;
    NAMED(multiply_pairs)(block, length, &pair, width, columns, BLOCK_STRIDE);
    while (j <= last_j) {
        real found[DOT_ROWS][CM_MOMENT_PANEL];
        ptrdiff_t places[DOT_ROWS], used = 0, needed = 0;
        for (; used < DOT_ROWS && j <= last_j; used++) {
            NAMED(multiply_rows)(block + i * BLOCK_STRIDE, block + j * BLOCK_STRIDE, length,
                                 rows + used * BLOCK_STRIDE);
            places[used] = order == 3 ? j : j == n ? m : pair_index(i, j);
            needed = CM_MIN(width, pair_index(j + 1, 0) - first);
            if (order == 3) j++;
            else if (++i >= n) i = ++j;
        }
        memset(found, 0, sizeof found);
        NAMED(add_dots)(used, needed, length, rows, columns, found[0], CM_MOMENT_PANEL);
        for (ptrdiff_t r = 0; r < used; r++)
            for (ptrdiff_t c = 0; c < needed; c++) sums[places[r] * m + first + c] += found[r][c];
    }
}

/* Adds these days to the columns of sums from first to last, so threads may share sums.
 * For order 4 it is (m + 1) x m, with the second moments in the last row; for order 3 it is n x m.
 * Entries outside the staircase get scrap. */
static int NAMED(add_moments)(const double *x, ptrdiff_t day_stride, ptrdiff_t series_stride,
                              ptrdiff_t days, ptrdiff_t n, const double *mean, int order,
                              ptrdiff_t first, ptrdiff_t last, real *sums) {
    char *memory;
    real *block = NAMED(allocate_rows)(n + 1 + DOT_ROWS + CM_MIN(CM_MOMENT_PANEL, last - first), &memory);
    if (!block) return 1;
    ptrdiff_t most = NAMED(block_length)(days);
    for (ptrdiff_t t = 0; t < most; t++) block[n * BLOCK_STRIDE + t] = 1;
    for (ptrdiff_t start = 0; start < days; start += most) {
        ptrdiff_t length = NAMED(load_centred)(x + start * day_stride, day_stride, series_stride,
                                               CM_MIN(most, days - start), n, mean, block);
        for (ptrdiff_t at = first; at < last; at += CM_MOMENT_PANEL)
            NAMED(add_moment_panel)(block, length, n, order, at, CM_MIN(CM_MOMENT_PANEL, last - at),
                                    block + (n + 1) * BLOCK_STRIDE, sums);
    }
    free(memory);
    return 0;
}

/* Turns add_moments' sums into the lower triangle of the m x m matrix of cumulants, in place, for
 * the entries whose largest index runs from first to last. The last row holds the covariances. */
static void NAMED(finish_cumulants)(real *sums, ptrdiff_t n, double days, ptrdiff_t first,
                                    ptrdiff_t last) {
    ptrdiff_t m = pair_index(n, 0);
    const real *covariance = sums + m * m, share = 1 / days;
    for (ptrdiff_t i = first; i < last; i++)
        for (ptrdiff_t j = 0; j <= i; j++)
            for (ptrdiff_t k = 0; k <= j; k++) {
                const real *of_i = covariance + pair_index(i, 0);
                const real *of_j = covariance + pair_index(j, 0);
                const real *of_k = covariance + pair_index(k, 0);
                real ij = of_i[j], ik = of_i[k], jk = of_j[k];
                for (ptrdiff_t l = 0; l <= k; l++) {
                    pairings at = lower_pairings(i, j, k, l, m);
                    real gaussian = ij * of_k[l] + ik * of_j[l] + jk * of_i[l];
                    sums[at.ij_kl] = sums[at.ik_jl] = sums[at.il_jk] = sums[at.ij_kl] * share - gaussian;
                }
            }
}

/* Copies rows first to last of an m x m matrix's lower triangle to the upper one's columns. */
static void NAMED(mirror_rows)(real *matrix, ptrdiff_t m, ptrdiff_t first, ptrdiff_t last) {
    for (ptrdiff_t band = first; band < last; band += LANES) {
        ptrdiff_t end = CM_MIN(last, band + LANES), a = 0;
        for (; end == band + LANES && a + LANES <= band; a += LANES) {
            vreal square[LANES];
            CM_UNROLLED for (int r = 0; r < LANES; r++) square[r] = AT(matrix + (band + r) * m + a);
            NAMED(transpose)(square);
            CM_UNROLLED for (int r = 0; r < LANES; r++) AT(matrix + (a + r) * m + band) = square[r];
        }
        for (; a < end; a++)
            for (ptrdiff_t b = CM_MAX(band, a + 1); b < end; b++) matrix[a * m + b] = matrix[b * m + a];
    }
}

/* Rows (i, j) of a symmetric tensor as an n^2 x n^2 matrix, for i from first to last. packed is
 * the same tensor as an m x m matrix. */
CM_INLINE void NAMED(expand_moments)(const real *packed, ptrdiff_t n, ptrdiff_t first,
                                     ptrdiff_t last, real *out) {
    for (ptrdiff_t i = first; i < last; i++)
        for (ptrdiff_t j = 0; j < n; j++) {
            const real *triangle = packed + pair_index(i, j) * pair_index(n, 0);
            real *square = out + (i * n + j) * n * n;
            for (ptrdiff_t k = 0; k < n; k++)
                for (ptrdiff_t l = 0; l <= k; l++) square[k * n + l] = square[l * n + k] = *triangle++;
        }
}

/* All n^3 third moments, from add_moments' sums. */
CM_INLINE void NAMED(expand_third_moments)(const real *sums, ptrdiff_t n, double days, real *out) {
    for (ptrdiff_t i = 0; i < n; i++, sums += pair_index(n, 0))
        for (ptrdiff_t j = 0; j <= i; j++)
            for (ptrdiff_t k = 0; k <= j; k++) {
                real moment = sums[pair_index(j, k)] / days;
                out[(i * n + j) * n + k] = out[(i * n + k) * n + j] = moment;
                out[(j * n + i) * n + k] = out[(j * n + k) * n + i] = moment;
                out[(k * n + i) * n + j] = out[(k * n + j) * n + i] = moment;
            }
}
