/* JADE's moments through K, the days x days matrix that no rotation changes:
 *
 *     K_ts = ((x_t . x_s)^2 - |x_t|^2 - |x_s|^2 + n + 8) / T^2 - 4 [t = s] / T
 *
 * K is held as strips of STRIP columns, each contiguous, so that a product streams it. Its
 * diagonal, which would swamp the rounding of the rest, is left out and applied on its own. */
#define STRIP ((ptrdiff_t)(CM_STRIP_BYTES / sizeof(real)))

/* Rows from top on of the strip that starts at day left. packed holds those days, n x STRIP. */
static void NAMED(fill_strip)(const real *by_day, const real *norms, const real *packed,
                              ptrdiff_t n, ptrdiff_t days, ptrdiff_t left, ptrdiff_t top,
                              ptrdiff_t rows, real *out) {
    real share = 1. / days / days, offsets[STRIP], shares[STRIP];
    for (ptrdiff_t c = 0; c < STRIP; c++) {
        offsets[c] = left + c < days ? n + 8 - norms[left + c] : 0;
        shares[c] = left + c < days ? share : 0;
    }
    NAMED(tiled_product)(rows, n, STRIP, by_day + top * n, n, packed, STRIP, out, STRIP, 0);
    for (ptrdiff_t t = top; t < top + rows; t++, out += STRIP) {
        real norm = norms[t];
        for (ptrdiff_t c = 0; c < STRIP; c += LANES)
            AT(out + c) = (AT(out + c) * AT(out + c) + (AT(offsets + c) - norm)) * AT(shares + c);
        if (left <= t && t < left + STRIP) out[t - left] = 0;
    }
}

/* Row rows[i] of images = row i of squares times K, less its diagonal, for the days from first to
 * last; first is a whole number of strips. by_day is days x n, and norms holds its rows' squared
 * lengths. These days' strips are computed unless filled, and kept unless strips is NULL. */
static int NAMED(gram_images)(const real *by_day, const real *norms, ptrdiff_t n, ptrdiff_t days,
                              real *strips, int filled, const real *squares, const int64_t *rows,
                              ptrdiff_t count, ptrdiff_t first, ptrdiff_t last, real *images) {
    char *memory = malloc((count + (filled ? 0 : n + PRODUCT_DEPTH)) * CM_STRIP_BYTES + 64);
    if (!memory) return 1;
    real *found = line_aligned(memory), *packed = found + count * STRIP;
    for (ptrdiff_t left = first; left < last; left += STRIP) {
        ptrdiff_t width = CM_MIN(STRIP, last - left);
        for (ptrdiff_t c = 0; !filled && c < STRIP; c++)
            for (ptrdiff_t i = 0; i < n; i++)
                packed[i * STRIP + c] = c < width ? by_day[(left + c) * n + i] : 0;
        for (ptrdiff_t top = 0; top < days; top += PRODUCT_DEPTH) {
            ptrdiff_t depth = CM_MIN(PRODUCT_DEPTH, days - top);
            real *part = strips ? strips + left * days + top * STRIP : packed + n * STRIP;
            if (!filled) NAMED(fill_strip)(by_day, norms, packed, n, days, left, top, depth, part);
            NAMED(tiled_product)(count, depth, CM_ROUND_UP(width, LANES), squares + top, days, part,
                                 STRIP, found, STRIP, top > 0);
        }
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(images + rows[i] * days + left, found + i * STRIP, width * sizeof(real));
    }
    free(memory);
    return 0;
}

/* With Y the sources and V = Y^2 K, moments += (V * Y) Y' over the days from first to last. Unless
 * it is NULL, curvature += (V + 2 Y^2 D) (Y^2)', where D is diagonal and D_t = |x_t|^4 / T^2. */
static int NAMED(add_gram_moments)(const real *sources, const real *images, const real *norms,
                                   ptrdiff_t n, ptrdiff_t days, ptrdiff_t first, ptrdiff_t last,
                                   real *moments, real *curvature) {
    char *memory;
    real *own = NAMED(allocate_rows)((curvature ? 3 : 2) * n + 2, &memory);
    if (!own) return 1;
    real *extra = own + BLOCK_STRIDE, *y = extra + BLOCK_STRIDE, *scores = y + n * BLOCK_STRIDE;
    real *slopes = scores + n * BLOCK_STRIDE;
    for (ptrdiff_t start = first, most = NAMED(block_length)(last - first); start < last; start += most) {
        ptrdiff_t count = CM_MIN(most, last - start);
        ptrdiff_t length = NAMED(load_block)(sources + start, days, n, count, y);
        NAMED(load_block)(images + start, days, n, count, scores);
        for (ptrdiff_t t = 0; t < length; t++) {
            double norm = t < count ? norms[start + t] : 0, share = 1. / days / days;
            own[t] = ((norm - 2) * norm + n + 8 - 4. * days) * share;
            extra[t] = 2 * norm * norm * share;
        }
        for (ptrdiff_t row = 0; row < n * BLOCK_STRIDE; row += BLOCK_STRIDE)
            for (ptrdiff_t t = 0; t < length; t += LANES) {
                vreal source = AT(y + row + t), square = source * source;
                vreal image = AT(scores + row + t) + AT(own + t) * square;
                AT(scores + row + t) = image * source;
                if (curvature) AT(slopes + row + t) = image + AT(extra + t) * square;
            }
        NAMED(add_dots)(n, n, length, scores, y, moments, n);
        if (!curvature) continue;
        for (real *row = y; row < scores; row += BLOCK_STRIDE) NAMED(multiply_rows)(row, row, length, row);
        NAMED(add_dots)(n, n, length, slopes, y, curvature, n);
    }
    free(memory);
    return 0;
}
